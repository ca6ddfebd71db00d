// What filters mean, and how a mistake in one is reported.
#include <cmath>
#include <numeric>

#include "tests/support/filtered.h"

namespace nearstone::test {
namespace {

using namespace std::chrono;

Items on_a_line(const std::vector<Attributes>& attributes) {
  Items items;
  for (const Attributes& own : attributes) {
    const std::size_t id = items.size() + 1;
    items.push_back({.id = id, .vector = {static_cast<double>(id)}, .attributes = own});
  }
  return items;
}

Ids kept(const TempIndex& index, const Where& where) {
  const Ids ids = ids_of(index->search(Floats{0}, {.radius = infinity, .where = where}));
  CHECK(index->count_where(where) == ids.size());
  return ids;
}

TempIndex papers() {
  constexpr Timestamp march = sys_days(2024y / 3 / 1);
  return on_a_line(
      {{{"year", 2019},
        {"lang", "en"},
        {"draft", true},
        {"tags", Strings{"x", "y"}},
        {"at", march}},
       {{"year", 2020}, {"lang", "de"}, {"draft", false}, {"tags", Strings{}}, {"at", march + 9h}},
       {{"year", 2021}, {"lang", "it's"}, {"draft", false}, {"tags", Strings{"x"}}, {"and", 1}},
       {{"note", "?"}, {"año", 1}}});
}

TEST_CASE("random filters keep what SQL would") {
  // The larger fills two pages of postings, and starts a third.
  const auto [count, filters] = GENERATE(std::pair(150, 4000), std::pair(8300, 250));
  const Items items = with_facts(numbered(points_of(Shape::cloud, count, 2).matrix()));
  TempIndex index(items);
  CHECK(check_counts(*index, items, filters) > filters * 2U / 3);
  index.reopen({.memory = least_memory});
  check_counts(*index, items, 50, 2);
}

TEST_CASE("a filter reaches all the rows of a large index") {
  // More chunks than are evaluated at once.
  constexpr std::int64_t count = 270'000;
  Floats values(count);
  std::iota(values.begin(), values.end(), 0);
  std::vector<Attributes> rows(count);
  for (std::int64_t row = 0; row < count; row += 3) rows[row] = {{"row", row}};
  const TempIndex index({values, 1}, {}, {}, {}, rows);
  CHECK(kept(index, "row < 4 OR row IN (150000, 150001) OR row > 269993") ==
        Ids{0, 3, 150'000, 269'994, 269'997});
  CHECK(index->count_where("row IS NULL OR row >= 3000") == count - 1000);
}

TEST_CASE("numbers compare by value, whether written as integers or as decimals") {
  const TempIndex prices = on_a_line({{{"price", 1.5}}, {{"price", 10.0}}, {{"price", 10.5}}});
  CHECK(kept(prices, "price <= 10") == Ids{1, 2});
  CHECK(kept(prices, "price = 1e1") == Ids{2});
  CHECK(kept(prices, "price > .5 AND price < +10.") == Ids{1});

  const TempIndex edges = on_a_line({{{"x", 9007199254740993}},
                                     {{"x", 0x1p53}},
                                     {{"x", -0.0}},
                                     {{"x", std::numeric_limits<std::int64_t>::max()}},
                                     {{"x", std::numeric_limits<std::int64_t>::min()}}});
  CHECK(kept(edges, "x = 9007199254740993") == Ids{1});
  CHECK(kept(edges, "x = 9007199254740992") == Ids{2});
  CHECK(kept(edges, {"x > ?", 0x1p53}) == Ids{1, 4});
  CHECK(kept(edges, "x = 0") == Ids{3});
  CHECK(kept(edges, "x < 0") == Ids{5});
  CHECK(kept(edges, "x >= 9223372036854775808").empty());
  CHECK(kept(edges, "x = -9223372036854775808") == Ids{5});
}

TEST_CASE("a missing value is neither equal nor unequal") {
  const TempIndex index = papers();
  CHECK(kept(index, "year != 2020") == Ids{1, 3});
  CHECK(kept(index, "NOT year = 2020") == Ids{1, 3});
  CHECK(kept(index, "NOT draft") == Ids{2, 3});
  CHECK(kept(index, "draft IS NOT TRUE") == Ids{2, 3, 4});
  CHECK(kept(index, "NOT (draft AND note = 'x')") == Ids{2, 3, 4});
  CHECK(kept(index, "tags NOT CONTAINS 'x'") == Ids{2});
  CHECK(kept(index, "tags IS NULL") == Ids{4});
  CHECK(kept(index, {"year = ? OR year != ?", null, null}).empty());
  CHECK(kept(index, {"year NOT IN (2020, ?)", null}).empty());
}

TEST_CASE("filters are read as the manual writes them") {
  const TempIndex index = papers();
  CHECK(kept(index,
             "year >= 2020 AND (lang IN ('en','de') OR NOT draft) AND tags CONTAINS 'x' "
             "AND note IS NULL") == Ids{3});
  CHECK(kept(index, "year = 2019 OR year = 2020 AND NOT draft OR FALSE") == Ids{1, 2});
  CHECK(kept(index, "year BETWEEN 2020 AND 2021 AND lang = 'it''s'") == Ids{3});
  CHECK(kept(index, {"note = '?' OR year = ?", 2019}) == Ids{1, 4});
  CHECK(kept(index, "\"and\" = 1 OR año = 1") == Ids{3, 4});
  CHECK(kept(index, "at = '2024-03-01'") == Ids{1});
  CHECK(kept(index, "at >= '2024-03-01 10:00+01:00'") == Ids{2});
  CHECK(kept(index, {"lang IN ? AND year NOT IN ?", Strings{"en", "de"}, std::array{2019}}) ==
        Ids{2});
  CHECK(kept(index, {"lang = ?", "x' OR lang != 'x"}).empty());
}

TEST_CASE("a mistake in a filter is reported on one line, with its place and its cause") {
  struct Mistake {
    Where where;
    std::size_t character;  // 0 for the end.
    const char* words;
  };
  const TempIndex index = papers();
  const std::vector<Mistake> mistakes{{"yaer > 1", 1, R"("year", "lang", "draft", "tags")"},
                                      {"draft AND id = 1", 11, R"("year", "lang")"},
                                      {"TRUE OR yaer > 1", 9, "yaer"},
                                      {"lang = en", 8, "en"},
                                      {"lang = \"en\"", 8, "single quotes"},
                                      {"lang = 'en", 8, "'en"},
                                      {"year >", 0, "a value"},
                                      {"year > 1 AND", 0, "name"},
                                      {"year > 1 lang = 'en'", 10, "lang"},
                                      {"year > 1 && draft", 10, "AND"},
                                      {"(year > 1", 1, "never closed"},
                                      {"year > 1)", 9, "never opened"},
                                      {"año = 1 ;", 9, ";"},
                                      {"year >\n1\n\x1b[2J", 10, "[2J"},
                                      {"year = NULL", 8, "IS NULL"},
                                      {"year IN (1, )", 13, ")"},
                                      {"year BETWEEN 1 OR 2", 16, "AND"},
                                      {"at > 2024-03-01", 6, "single quotes"},
                                      {"lang = ‘en’", 8, "typographic"},
                                      {"year = 20x20", 8, "20x20"},
                                      {"year < 1e999", 8, "1e999"},
                                      {"year = '2020'", 8, "integer"},
                                      {"lang = 5", 8, "string"},
                                      {"draft = 1", 9, "boolean"},
                                      {"year IN (1, 'x')", 13, "integer"},
                                      {"year OR draft", 6, "year"},
                                      {"lang IS TRUE", 9, "string"},
                                      {"tags = 'x'", 1, "CONTAINS"},
                                      {"lang CONTAINS 'e'", 1, "list"},
                                      {"tags CONTAINS 5", 15, "integer"},
                                      {"at > 'yesterday'", 6, "yesterday"},
                                      {"at > 2024", 6, "timestamp"},
                                      {{"year = ?", "2020"}, 8, "integer"},
                                      {{"year = ?", std::nan("")}, 8, "finite"},
                                      {{"year = ?", std::array{1, 2}}, 8, "one value"},
                                      {{"year = ? OR year = ?", 1}, 20, "no value"}};
  for (const Mistake& mistake : mistakes) {
    CAPTURE(*mistake.where.text);
    const Error error = error_of([&] { (void)index->count_where(mistake.where); });
    CHECK(error.code() == Errc::invalid_argument);
    check_words(error, mistake.character == 0
                           ? "at the end"
                           : "character " + std::to_string(mistake.character) + ',');
    check_words(error, mistake.words);
    CHECK(std::string_view(error.what()).find_first_of("\n\x1b") == std::string_view::npos);
  }
  for (const Where& where : {Where(""), Where(" \n"), Where("year = ?", 1, 2), Where("draft", 1)})
    check_error([&] { (void)index->count_where(where); }, Errc::invalid_argument);
}

TEST_CASE("every call refuses a bad filter, and nothing is removed") {
  Mirror index({.dimensions = 1, .metric = Metric::euclidean, .type = ValueType::float64},
               on_a_line({{{"year", 1}}, {{"year", 2}}}));
  const Where where = GENERATE("year > 0 OR yaer > 0", "year > 0 OR", "year > 0 OR year > 'x'", "");
  CAPTURE(*where.text);
  const SearchOptions options{.radius = 1, .where = where};
  const Floats point{1};
  const std::vector<std::function<void()>> calls{
      [&] { (void)index->search(point, options); },
      [&] { (void)index->search(Matrix(point).slice(0, 0), options); },
      [&] { (void)index->search_like(1, options); },
      [&] { (void)index->count(point, options); },
      [&] { (void)index->box(point, point, {.where = where}); },
      [&] { (void)index->count_box(point, point, {.where = where}); },
      [&] { (void)index->join(options); },
      [&] { (void)index->dedup(options); },
      [&] { (void)index->join(Index::open(index.index()), {.radius = 1, .other_where = where}); },
      [&] { (void)index->recall({}, {.where = where}); },
      [&] { (void)index->export_items(where); },
      [&] { index->remove_where(where); }};
  for (const auto& call : calls) {
    CAPTURE(&call - calls.data());
    check_error(call, Errc::invalid_argument);
  }
  check_error([&] { index->remove_where({}); }, Errc::invalid_argument);
  check_error([&] { (void)index->join({.radius = 1, .show = {"year"}}); }, Errc::invalid_argument);
  index.check();
}

TEST_CASE("an index without items knows every name, and one with items only its own") {
  Mirror index({.dimensions = 1, .metric = Metric::euclidean, .type = ValueType::float64});
  CHECK(index->search(Floats{0}, {.where = "year > 1", .show = {"title"}}).empty());
  CHECK(index->remove_where("year IS NULL").removed == 0);
  check_error([&] { (void)index->count_where("year >"); }, Errc::invalid_argument);
  index.add({{1, {0}}});
  check_error([&] { (void)index->count_where("year IS NULL"); }, Errc::invalid_argument, "year");
  CHECK(index->search(Floats{0}, {.where = "TRUE", .show = {"*"}}) == Hits{{1, 0}});
  CHECK(index->count_where("FALSE") == 0);
}

TEST_CASE("a filter may be as deep and as long as the limits say, and no more") {
  const TempIndex index = papers();
  const auto repeated = [](std::string_view text, std::size_t times) {
    std::string all;
    while (times-- > 0) all += text;
    return all;
  };
  const auto nested = [&](std::size_t depth) {
    return repeated("(", depth) + "draft" + repeated(")", depth);
  };
  const auto check_refused = [&](const Where& where, const char* limit) {
    const Error error = error_of([&] { (void)index->count_where(where); });
    CHECK(error.code() == Errc::invalid_argument);
    REQUIRE(std::string_view(error.what()).size() < 400);
    check_words(error, limit);
  };
  CHECK(kept(index, nested(max_filter_depth)) == Ids{1});
  CHECK(kept(index, repeated("NOT ", max_filter_depth) + "draft") == Ids{1});
  check_refused(nested(max_filter_depth + 1), "64");
  check_refused(nested(300'000), "64");
  check_refused(repeated("NOT ", 200'000) + "draft", "64");

  CHECK(kept(index, repeated("year = 1 OR ", 50'000) + "draft") == Ids{1});
  CHECK(kept(index, repeated("draft AND ", 50'000) + "draft") == Ids{1});
  CHECK(kept(index, repeated(" ", max_filter_bytes - 5) + "draft") == Ids{1});
  check_refused(repeated(" ", max_filter_bytes - 4) + "draft", "1048576");

  std::vector<int> years(max_filter_values);
  std::iota(years.begin(), years.end(), 2020);
  CHECK(kept(index, {"year IN ?", years}) == Ids{2, 3});
  check_refused({"year IN ? OR year = 1", years}, "100000");
  check_refused("year IN (" + repeated("1,", max_filter_values) + "1)", "100000");
}

TEST_CASE("filters that differ only in their values or in the state are told apart") {
  Mirror index({.dimensions = 1, .metric = Metric::euclidean, .type = ValueType::float64},
               on_a_line({{{"s", "ab"}}, {{"s", "a"}}, {{"s", "a"}}, {{"s", "1"}}}));
  Index reader = Index::open(index.index());
  CHECK(index->count_where({"s IN (?, ?)", "ab", "c"}) == 1);
  CHECK(index->count_where({"s IN (?, ?)", "a", "bc"}) == 2);
  CHECK(index->count_where({"s IN ? OR s NOT IN ?", Strings{"a"}, Strings{"a", "ab"}}) == 3);
  CHECK(index->count_where({"s IN ? OR s NOT IN ?", Strings{"a", "a"}, Strings{"ab"}}) == 3);
  CHECK(index->count_where({"s IN ? OR s NOT IN ?", Strings{"a", "ab"}, Strings{"a"}}) == 4);
  for (std::uint64_t left = 2; left > 0; --left) {
    CHECK(index->count_where("s = 'a'") == left);
    index->update(left + 1, {{"s", "b"}});
    CHECK(index->count_where("s = 'a'") == left - 1);
    CHECK(reader.count_where("s = 'a'") == left);
    reader.refresh();
    CHECK(reader.count_where("s = 'a'") == left - 1);
  }
}

}  // namespace
}  // namespace nearstone::test
