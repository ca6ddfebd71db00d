// How text becomes shingles, in any script and at any length.
#include "tests/support/spaces.h"

namespace nearstone::test {
namespace {

using namespace std::string_literals;

struct Case {
  std::string a;
  std::string b;
  double distance;
};

// One index holds all the first texts.
void check_distances(const char* shingle, const std::vector<Case>& cases,
                     Metric metric = Metric::jaccard) {
  std::vector<std::string_view> texts;
  texts.reserve(cases.size());
  for (const Case& one : cases) texts.emplace_back(one.a);
  const TempIndex index(Matrix(texts), {.metric = metric, .shingle = parse_shingle(shingle)});
  for (std::size_t row = 0; row < cases.size(); ++row) {
    const auto& [a, b, distance] = cases[row];
    CAPTURE(shingle, a, b);
    const Hits hits = index->search(b, {.k = cases.size()});
    CHECK(std::ranges::find(hits, Id(row), &Hit::id)->distance == distance);
    CHECK(index->get(row)->text == a);
  }
}

std::string words(std::size_t first, std::size_t count) {
  std::string text;
  for (std::size_t word = first; word < first + count; ++word) text += std::to_string(word) + ' ';
  return text;
}

TEST_CASE("letter case and the form of a character make no difference") {
  check_distances(GENERATE("words:1", "words:3", "chars:2"),
                  {{"The QUICK fox", "the quick FOX", 0},
                   {"Straße", "STRASSE", 0},
                   {"ΟΔΥΣΣΕΥΣ", "οδυσσευς", 0},
                   {"ПРИВЕТ, Мир", "привет, мир", 0},
                   {"caf\u00e9 au lait", "CAFE\u0301 au lait", 0},
                   {"a\u0323\u0307", "a\u0307\u0323", 0},
                   {"ﬁne oﬃce", "fine office", 0},
                   {"ＦＵＬＬ　ｗｉｄｔｈ１", "full width1", 0},
                   {"ｶﾞｷﾞ", "ガギ", 0},
                   {"\u1112\u1161\u11ab\u1100\u1173\u11af", "한글", 0},
                   {"x² ①", "x2 1", 0},
                   {"\U0001d400\U00010400", "a\U00010428", 0},
                   {"\ufeffa mark of order", "a mark of order", 0},
                   {"soft\u00adhyphen", "softhyphen", 0},
                   {"one\r\ntwo\tthree\v\ffour", " one  two\u00a0three\u2028\u0085four\n", 0},
                   {"é", "e", 1}});
}

TEST_CASE("a word is a run of letters, digits, marks and underscores") {
  check_distances("words:1", {{"don't stop", "don t, (stop)!", 0},
                              {"a-b+c=d$e", "e d c b a", 0},
                              {"«да» — нет…", "нет да", 0},
                              {"a\0b"s, "a b", 0},
                              {"snake_case", "snake case", 1},
                              {"snake_case é", "snake case é", 0.75},
                              {"r2d2", "r 2 d 2", 1},
                              {"नमस्ते दुनिया", "नमस्ते", 0.5},
                              {"مرحبا، بالعالم", "مرحبا", 0.5},
                              {"שָׁלוֹם עולם", "עולם", 0.5},
                              {"안녕 세상", "안녕", 0.5}});
}

TEST_CASE("in scripts without spaces, and among symbols, each character is a word") {
  check_distances("words:1", {{"我爱北京", "北京", 0.5},
                              {"ひらカタ", "タカらひ", 0},
                              {"กขคง", "งก", 0.5},
                              {"\U00020000\U00020001", "\U00020001", 0.5},
                              {"abc漢def", "def 漢 abc", 0},
                              {"ok👍👎", "👎 ok 👍 €", 0.25}});
  check_distances("words:3", {{"我爱北京天安门", "我爱北京。", 0.6}});
}

TEST_CASE("shingles of words keep their order and their borders") {
  check_distances("words:2", {{"a b c d", "a b c e", 0.5},
                              {"a b", "b a", 1},
                              {"ab c", "a bc", 1},
                              {"a a", "b b", 1},
                              {"a b a b a", "b a b", 0}});
  check_distances("words:64", {{words(0, 67), words(0, 64), 0.75}});
}

TEST_CASE("shingles of characters count code points, and one space for any gap") {
  check_distances("chars:2", {{"abc", "abd", 2.0 / 3},
                              {"a  \n b", "a b", 0},
                              {"a b", "ab", 1},
                              {"a,b", "a;b", 1},
                              {"ab", "ba", 1},
                              {"я𠀀字é", "𠀀字é", 1.0 / 3}});
  check_distances("chars:1", {{"a b", "ba", 1.0 / 3}});
}

TEST_CASE("a shorter text is one shingle, and a blank one none") {
  check_distances(GENERATE("words:3", "chars:9"), {{"one two", "One  two", 0},
                                                   {"one two", "one", 1},
                                                   {"one two", "two one", 1},
                                                   {"one two", "one two three", 1},
                                                   {"", "", 0},
                                                   {"", " \r\n\u3000", 0},
                                                   {"\ufeff", "", 0},
                                                   {"", "a", 1},
                                                   {"?!", "", 1},
                                                   {"?!", "...", 1}});
  check_distances("words:3", {{"? !", "?!", 0}, {"— !", "—!", 0}});
}

TEST_CASE("under weighted_jaccard a shingle weighs as often as it occurs") {
  check_distances("words:1", {{"a a b", "A b c c", 0.6}, {"a a", "a", 0.5}, {"", "", 0}},
                  Metric::weighted_jaccard);
  check_distances("chars:2", {{"aaaaa", "aa", 0.75}}, Metric::weighted_jaccard);
}

TEST_CASE("a text has the same shingles whether or not all of it is ASCII") {
  const Settings space{.metric = Metric::weighted_jaccard,
                       .type = ValueType::text,
                       .shingle = parse_shingle(GENERATE("words:1", "words:2", "chars:3"))};
  Random random(1);
  Items items;
  for (std::size_t length = 1; length < 200; ++length) {
    std::string text = "a";
    for (std::size_t i = 0; i < length; ++i)
      text += random() % 3 == 0 ? static_cast<char>(random() % 128) : "aB_9 "[random() % 5];
    items.push_back({.id = length, .text = text});
  }
  const Dataset data(space, items);
  const TempIndex index = data.index();
  for (std::size_t row = 0; row < data.size(); row += 3) {
    CAPTURE(space, items[row]);
    std::string wide = items[row].text;
    wide.replace(wide.rfind('a'), 1, "Ａ");
    require_same(index->search(wide, {.k = data.size()}), data.complete_answer(*index, data, row));
  }
}

TEST_CASE("a long text is normalised as its parts are, wherever they fall") {
  std::string composed;
  std::string decomposed;
  Random random(1);
  for (int i = 0; i < 60'000; ++i) {
    const std::string gap = random() % 40 == 0 ? " " : std::string(random() % 3, 'x');
    composed += gap + (i % 2 == 0 ? "\u1ec7" : "한");
    decomposed += gap + (i % 2 == 0 ? "E\u0302\u0323" : "\u1112\u1161\u11ab");
  }
  const TempIndex index(Matrix(Vector(composed)),
                        {.metric = Metric::weighted_jaccard,
                         .shingle = parse_shingle(GENERATE("words:2", "chars:4"))});
  CHECK(index->search(decomposed) == Hits{{0, 0}});
}

TEST_CASE("text that is not UTF-8 is refused with its row, and nothing of its batch is taken") {
  const TempFolder folder;
  Builder builder(folder.index());
  const std::vector<std::string> malformed{"caf\xe9",
                                           "\x80",
                                           "\xc0\xaf",
                                           "cut \xe2\x82",
                                           "\xed\xa0\x80",
                                           "\xf4\x90\x80\x80",
                                           words(0, 9000) + "\xff"};
  builder.add(7, "sound");
  for (const std::string& bad : malformed) {
    const std::array<std::string_view, 3> batch{"fine", bad, "fine"};
    check_error([&] { builder.add(Matrix(batch)); }, Errc::invalid_value, "UTF-8");
    CHECK(error_of([&] { builder.add(Matrix(batch)); }).row() == 2);
  }
  CHECK(builder.finish().count == 1);
  const Index index = Index::open(folder.index());
  for (const std::string& bad : malformed) {
    const std::array<std::string_view, 2> batch{"fine", bad};
    check_error([&] { (void)index.search(Matrix(batch)); }, Errc::invalid_value, "row 1");
  }
}

TEST_CASE("huge texts are stored, found and joined among small ones") {
  const Settings space{.metric = Metric::jaccard, .type = ValueType::text};
  const Dataset crowd = dataset_of(space, {.spread = Spread::unrelated});
  const std::string huge = words(0, 400'002);
  const std::string one_word(3'000'000, 'x');
  const TempFolder folder;
  Builder builder(folder.index());
  builder.add(crowd.matrix());
  builder.add(9001, huge);
  builder.add(9002, words(0, 300'002));
  builder.add(9003, one_word);
  builder.finish();
  const Index index = Index::open(folder.index());
  CHECK(index.search(huge, {.k = 2}) == Hits{{9001, 0}, {9002, 0.25}});
  CHECK(index.search(one_word, {.radius = 0.5}) == Hits{{9003, 0}});
  CHECK(index.dedup({.similarity = 0.7}) == std::vector<Duplicate>{{9002, 9001, 0.25}});
  CHECK((index.get(9001)->text == huge));
}

TEST_CASE("a text past the limit, or too large for the memory, is refused with its row") {
  const std::string huge(max_document_bytes + 1, 'x');
  const TempFolder folder;
  Builder builder(folder.index(), {}, {.memory = least_memory});
  builder.add(1, "small");
  check_error([&] { builder.add(2, huge); }, Errc::invalid_value, "row 1");
  const std::string_view large = std::string_view(huge).substr(0, least_memory);
  check_error([&] { builder.add(2, large); }, Errc::memory_too_small, "row 1");
  CHECK(builder.finish().count == 1);
  const Index index = Index::open(folder.index(), {.memory = least_memory});
  check_error([&] { (void)index.search(huge); }, Errc::invalid_value, "limit");
  check_error([&] { (void)index.search(large); }, Errc::memory_too_small);
}

TEST_CASE("a million marks on one letter are one word") {
  std::string marked = "a";
  for (int i = 0; i < 500'000; ++i) marked += "\u0301\u0323";
  const TempFolder folder;
  Builder builder(folder.index(), {.shingle = Shingle{.length = 1}});
  builder.add(1, marked + " b");
  builder.finish();
  CHECK(Index::open(folder.index()).search(marked) == Hits{{1, 0.5}});
}

TEST_CASE("a shingle is read from its name, and a wrong one shows the right form") {
  CHECK(parse_shingle("Chars:5") == Shingle{Shingle::Unit::chars, 5});
  CHECK(name_of(Shingle{}) == "words:3");
  for (const char* name : {"", "words", "words:", "3", "lines:3", "words:3x", "words:-1", "words:0",
                           "chars:65", "words:99999999999999999999"}) {
    CAPTURE(name);
    check_error([&] { parse_shingle(name); }, Errc::invalid_argument, "words");
  }
}

}  // namespace
}  // namespace nearstone::test
