// What attributes hold, what an index gives back of them, and what it refuses.
#include <cmath>

#include "tests/support/filtered.h"

namespace nearstone::test {
namespace {

using namespace std::chrono;
using namespace std::string_literals;
using Infos = std::vector<AttributeInfo>;

const Floats origin{0, 0};
const Settings plane{.dimensions = 2, .metric = Metric::euclidean, .type = ValueType::float32};

TEST_CASE("attributes give back each value as it was given, in order") {
  Dice dice(1);
  Attributes attributes;
  for (int round = 0; round < 500; ++round) {
    std::vector<Attributes::Entry> given;
    attributes.clear();
    for (const Field& field : fields) {
      given.emplace_back(field.name, field.draw(dice));
      attributes.add(field.name, given.back().second);
    }
    CAPTURE(attributes);
    REQUIRE((attributes.entries() == given));
    for (const auto& [name, value] : given) REQUIRE((attributes[name] == value));
  }
}

TEST_CASE("names of attributes match in any ASCII letter case, and the last counts") {
  const Attributes attributes{{"Year", 1}, {"é", "small"}, {"YEAR", 2}, {"É", "capital"}};
  CHECK((attributes["year"] == Value(2)));
  CHECK((attributes["é"] == Value("small")));
  CHECK(is_null(attributes["yea"]));
  CHECK(attributes == Attributes{{"É", "capital"}, {"é", "small"}, {"year", 2}, {"x", null}});
  CHECK(attributes != Attributes{{"É", "capital"}, {"é", "small"}, {"year", 1}});
  CHECK(attributes != Attributes{{"year", 2}});
  CHECK(Attributes{{"year", 2}} != attributes);

  Attributes uncopied;
  uncopied.add_string("s", "a\0b"s);
  uncopied.add_list("l", std::array<std::string_view, 2>{"", "x"});
  CHECK(uncopied == Attributes{{"s", "a\0b"s}, {"l", Strings{"", "x"}}});
}

TEST_CASE("timestamps are read and written as ISO 8601") {
  constexpr Timestamp march = sys_days(2024y / 3 / 1);
  CHECK(parse_timestamp("2024-03-01") == march);
  CHECK(parse_timestamp("2024-03-01 14:30") == march + 14h + 30min);
  CHECK(parse_timestamp("2024-03-01T14:30:05.25+02:00") == march + 12h + 30min + 5250ms);
  CHECK(parse_timestamp("2024-02-29T23:00:00-01:00") == march);
  CHECK(parse_timestamp("2024-03-01T00:00:00.0000019Z") == march + 1us);
  CHECK(to_string(march + 12h + 30min + 5250ms) == "2024-03-01T12:30:05.25Z");
  CHECK(to_string(Timestamp(-1us)) == "1969-12-31T23:59:59.999999Z");
  for (const char* text : {"", "2024", "2023-02-29", "2024-13-01", "2024-00-10", "0000-12-31",
                           "10000-01-01", "03/01/2024", "2024-03-01x", "2024-03-01T",
                           "2024-03-01T25:00", "2024-03-01T10:60", "2024-03-01T10:00+99:00",
                           "2024--3-01", "0001-01-01T00:00+01:00", "9999-12-31T23:30-01:00"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_timestamp(text));
  }
  Dice dice(1);
  constexpr Timestamp first = sys_days(1y / 1 / 1);
  constexpr Timestamp end = sys_days(10000y / 1 / 1);
  for (int i = 0; i < 5000; ++i) {
    const Timestamp time = first + microseconds(dice.below((end - first).count()));
    CAPTURE(iso_8601(time));
    REQUIRE((parse_timestamp(iso_8601(time)) == time));
    REQUIRE((parse_timestamp(to_string(time)) == time));
  }
}

TEST_CASE("an index lists its attributes as they first came, and forgets none") {
  Mirror index(plane);
  CHECK(index->attributes().empty());
  index->add(1, origin, {{"Year", 2020}, {"note", null}, {"price", 3}});
  CHECK((index->attributes() == Infos{{"Year", AttributeType::integer},
                                      {"note", AttributeType::null},
                                      {"price", AttributeType::integer}}));
  CHECK(index->count_where("note = 'x' OR note < 5 OR note CONTAINS 'x' OR note") == 0);
  index->add(2, origin, {{"tags", Strings{}}, {"PRICE", 0.5}, {"year", 2021}});
  index->update(1, {{"NOTE", "x"}});
  index->add(3, origin, {{"price", 4}});
  CHECK(index->count_where("year > 0") == 2);
  CHECK(index->get(2)->attributes.entries().size() == 3);
  index->remove(2);
  const Infos all{{"Year", AttributeType::integer},
                  {"note", AttributeType::string},
                  {"price", AttributeType::real},
                  {"tags", AttributeType::list}};
  CHECK((index->info().attributes == all));
  index.reopen();
  CHECK((index->attributes() == all));
  index->compact();
  CHECK((index->attributes() == all));
  CHECK(index->count_where("tags IS NULL") == 2);
}

TEST_CASE("numbers keep their type and their sign where integers and reals mix") {
  const Items items{{.id = 1, .vector = {0, 0}, .attributes = {{"x", 9007199254740993}}},
                    {.id = 2, .vector = {0, 0}, .attributes = {{"x", -0.0}}},
                    {.id = 3, .vector = {0, 0}, .attributes = {{"x", 2.0}}}};
  const TempIndex index(items);
  CHECK(std::get<std::int64_t>(index->get(1)->attributes["x"]) == 9007199254740993);
  CHECK(std::signbit(std::get<double>(index->get(2)->attributes["x"])));
  CHECK(std::get<double>(index->get(3)->attributes["x"]) == 2);
}

TEST_CASE("a null is not given out, and of two equal names the last is stored") {
  Mirror index(plane);
  index->add(1, origin, {{"a", 1}, {"b", 2}, {"A", 3}, {"B", null}});
  CHECK((index->get(1)->attributes.entries() == std::vector<Attributes::Entry>{{"a", 3}}));
  CHECK(index->count_where("a = 1 OR b = 2") == 0);
  CHECK(index->count_where("a = 3 AND b IS NULL") == 1);
  index->update(1, {{"a", null}});
  CHECK(index->get(1)->attributes.empty());
  check_sound(index->verify());
}

TEST_CASE("attributes_of gives what is to be shown, in the order of the ids") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset data(space,
                     with_facts(items_for(space, {.count = 300, .id_type = IdType::string})));
  const TempIndex index = data.index();
  Ids ids = ids_of(data.items);
  ids.insert(ids.end(), {"absent", ids[7]});
  for (const Strings& show :
       {Strings{"*"}, Strings{"TAGS", "price"}, Strings{"n", "n"}, Strings{}}) {
    std::vector<Attributes> expected;
    for (const Id& id : ids)
      expected.push_back(id == "absent" ? Attributes()
                                        : shown(data.items[data.row_of(id)].attributes, show));
    require_same(index->attributes_of(ids, show), expected);
  }
  check_error([&] { (void)index->attributes_of(ids, Strings{"prize"}); }, Errc::invalid_argument,
              "price");
  check_error([&] { (void)index->search(data[0], {.show = {"prize"}}); }, Errc::invalid_argument,
              "price");
}

struct Refusal {
  Attributes attributes;
  const char* words;
};

std::vector<Refusal> refusals() {
  Attributes many;
  for (std::size_t i = 0; i < max_attributes; ++i) many.add('a' + std::to_string(i), 1);
  const std::string half(max_attribute_bytes / 2, 'x');
  return {{{{"year", "2020"}}, "year"},
          {{{"YEAR", true}}, "boolean"},
          {{{"year", Timestamp()}}, "timestamp"},
          {{{"name", Strings{"x"}}}, "list"},
          {{{"name", 1}}, "string"},
          {{{"fresh", 1}}, "fresh"},  // The row before gives it another type.
          {{{"year", std::nan("")}}, "finite"},
          {{{"year", -infinity}}, "finite"},
          {{{"name", "caf\xe9"}}, "UTF-8"},
          {{{"tags", Strings{"fine", "\xed\xa0\x80"}}}, "UTF-8"},
          {{{"caf\xe9", 1}}, "UTF-8"},
          {{{"when", Timestamp(sys_days(10000y / 1 / 1))}}, "9999"},
          {{{"when", sys_days(1y / 1 / 1) - 1us}}, "9999"},
          {{{"name", half}, {"other", half + "xx"}}, "4194304"},
          {{{"*", 1}}, "another name"},
          {many, "4096"}};
}

TEST_CASE("a bad attribute is refused with its row, and nothing of its call is taken") {
  const Item first{.id = 1, .vector = {0, 0}, .attributes = {{"year", 2020}, {"name", "x"}}};
  const Infos names{{"year", AttributeType::integer},
                    {"name", AttributeType::string},
                    {"fresh", AttributeType::integer}};
  const Floats rows{1, 1, 2, 2};
  const TempFolder folder;
  Builder builder(folder.index(), plane);
  builder.add(first.id, first.vector, first.attributes);
  Mirror index(plane, {first});
  WriteBatch batch = index->batch();
  for (const Refusal& refusal : refusals()) {
    CAPTURE(refusal.words);
    const std::array both{Attributes{{"fresh", "text"}, {"year", 0.5}}, refusal.attributes};
    const auto check_refused = [&](std::uint64_t row, const std::function<void()>& call) {
      const Error error = error_of(call);
      check_words(error, refusal.words);
      CHECK(error.code() == Errc::invalid_value);
      CHECK(error.row() == row);
    };
    check_refused(2, [&] { builder.add({rows, 2}, Ids{1, 2}, both); });
    check_refused(1, [&] { batch.add({rows, 2}, Ids{1, 2}, both); });
    check_refused(1, [&] { batch.update(Ids{1, 1}, both); });
  }
  const Item second{.id = 5, .vector = {0, 0}, .attributes = {{"fresh", 1}}};
  builder.add(second.id, second.vector, second.attributes);
  builder.finish();
  batch.add(second.id, second.vector, second.attributes);
  batch.commit();
  for (const auto& path : {folder.index(), index.index()}) {
    const Index written = Index::open(path);
    check_holds(written, plane, {first, second});
    CHECK((written.attributes() == names));
  }
}

TEST_CASE("attributes come for every row or for none, and names have a length") {
  Mirror index(plane, {{1, {0, 0}}});
  const std::vector<Attributes> one{{{"a", 1}}};
  const Floats rows{1, 1, 2, 2};
  check_error([&] { index->add({rows, 2}, {}, one); }, Errc::invalid_argument);
  check_error([&] { index->update(Ids{1, 1}, one); }, Errc::invalid_argument);
  check_error([&] { index->update(Ids{1}, {}); }, Errc::invalid_argument);
  check_error([] { Attributes().add("", 1); }, Errc::invalid_value, "0 bytes");
  check_error([] { Attributes().add(std::string(256, 'x'), 1); }, Errc::invalid_value, "255");
  index->batch().add(2, origin, one[0]);  // Discarded.
  CHECK(index->attributes().empty());
  index.check();
}

TEST_CASE("an item may have as many attributes, and as large, as the limits say") {
  Attributes many;
  for (std::size_t i = 2; i < max_attributes; ++i)
    many.add('a' + std::to_string(i), std::int64_t(i));
  const std::string name(max_attribute_name_bytes, 'n');
  const std::string text(max_attribute_bytes - 1000, 'x');
  const Items items{{.id = 1, .vector = {0, 0}, .attributes = many},
                    {.id = 2, .vector = {0, 1}, .attributes = {{name, text}}},
                    {.id = 3, .vector = {0, 2}, .attributes = {{"b", text}}}};
  Mirror index(plane, items);
  CHECK(index->count_where("a4095 = 4095") == 1);
  CHECK(index->count_where({name + " = ?", text}) == 1);
  CHECK(index->count_where({name + " = ?", text + 'x'}) == 0);
  check_error([&] { index->update(1, {{"more", 1}}); }, Errc::invalid_value, "4096");
  // Each half is within the limit.
  check_error([&] { index->update(2, {{"b", text}}); }, Errc::invalid_value, "4194304");
  index->compact();
  index.check();
}

}  // namespace
}  // namespace nearstone::test
