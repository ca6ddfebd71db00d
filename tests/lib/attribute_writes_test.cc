// Attributes through adds, updates, removals by filter, and the work on whole indexes.
#include "storage/folder.h"
#include "tests/support/filtered.h"

namespace nearstone::test {
namespace {

using Changes = std::vector<Mirror::Change>;

const Floats origin{0, 0};
const Settings plane{.dimensions = 2, .metric = Metric::euclidean, .type = ValueType::float64};

Items in_the_plane(std::size_t count) {
  return numbered(points_of(Shape::cloud, count, 2).matrix());
}

Updates updates_of(Items items, Dice& dice) {
  for (Item& item : items) item.attributes = draw_changes(dice);
  return {items};
}

// The ways of docs/writing.md.
enum class Way : std::uint8_t { logged, in_pieces, loaded };

Way way_of(Mirror& index, const Changes& changes) {
  const auto generation = storage::current_generation(index.index());
  bool had_pieces = false;
  index.write(changes, [&](const Progress& progress) {
    had_pieces |= progress.stage == "writing" && progress.total > 0 && progress.done == 0;
    return true;
  });
  if (storage::current_generation(index.index()) == generation) return Way::logged;
  return had_pieces ? Way::in_pieces : Way::loaded;
}

TEST_CASE("an update changes only the attributes given, and an add replaces them all") {
  Mirror index(plane);
  index->add(1, Floats{3, 4}, {{"a", 1}, {"b", "x"}, {"c", true}});
  CHECK(index->update(1, {{"A", 2}, {"b", null}, {"d", Strings{"y"}}}) ==
        WriteSummary{.updated = 1, .count = 1});
  CHECK(index->search(origin, {.where = "a = 2 AND b IS NULL", .show = {"*"}}) ==
        Hits{{1, 5, {{"a", 2}, {"c", true}, {"d", Strings{"y"}}}}});
  CHECK(index->count_where("a = 1 OR b = 'x'") == 0);
  index->add(1, origin, {{"b", "z"}});
  CHECK(index->get(1)->attributes == Attributes{{"b", "z"}});
  index->add(1, origin);
  CHECK(index->count_where("a IS NULL AND b IS NULL AND c IS NULL AND d IS NULL") == 1);
  check_holds(*index, plane, {{1, {0, 0}}});
}

TEST_CASE("adds, updates and removals act in their order, in each way of committing") {
  const Settings space = GENERATE(from_range(some_spaces()));
  const IdType id_type = is_dense(*space.type) ? IdType::uint64 : IdType::string;
  const Items all = with_facts(items_for(space, {.count = 4900, .id_type = id_type}));
  Dice dice(1);
  for (const Way way : {Way::logged, Way::in_pieces, Way::loaded}) {
    CAPTURE(space, way);
    Mirror index(space, slice(all, 0, 4080),
                 way == Way::logged ? for_writing : for_writing_in_little);
    const std::size_t size = way == Way::logged ? 10 : way == Way::in_pieces ? 100 : 400;
    const Filter doomed({Condition::Form::less, "serial", {static_cast<std::int64_t>(10 * size)}},
                        dice);
    Items old = index.items();
    std::erase_if(old, [&](const Item& item) { return doomed.keeps(item.attributes); });
    const auto part = [&](std::size_t number) { return slice(old, number * size, size); };
    const Items fresh = slice(all, 4080, 2 * size);
    Updates bulky = updates_of(part(0), dice);
    for (Item& item : bulky.items)
      item.attributes.add("bulk", std::string(way == Way::in_pieces ? 6000 : 9, 'b'));
    const Changes changes{doomed,
                          updates_of(slice(old, 0, 3 * size), dice),
                          bulky,                   // Updated twice.
                          with_facts(part(1), 3),  // Updated, and then replaced.
                          ids_of(part(2)),         // Updated, and then removed.
                          ids_of(part(3)),
                          with_facts(part(3), 4),  // Removed, added, and then updated.
                          fresh,
                          updates_of(part(3), dice),
                          updates_of(slice(fresh, 0, size), dice)};
    CHECK(way_of(index, changes) == way);
    check_with_filters(index);
  }
}

TEST_CASE("many small writes keep the attributes and their postings in step") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Items all = with_facts(items_for(space, {.count = 4600}));
  // The rows grow into a second page of postings, and those that were freed are used again.
  Mirror index(space, slice(all, 0, 4000), for_writing_in_little);
  Dice dice(2);
  for (std::size_t round = 0; round < 20; ++round) {
    index.add(slice(all, 4000 + 30 * round, 30));
    const Items items = index.items();
    const auto some = [&] { return slice(items, dice.below(items.size()), dice.skewed(40)); };
    index.write({updates_of(some(), dice), with_facts(some(), round), ids_of(some())});
    if (round % 4 == 0) index.write({draw_narrow_filter(dice)});
    if (round % 8 == 0) index.reopen();
    check_counts(*index, index.items(), 3, round);
  }
  check_with_filters(index);
}

TEST_CASE("an index that had no attributes takes them, and can lose them all") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  Mirror index(space, items_for(space, {.count = 4300}));
  Items last = with_facts(slice(index.items(), 4200, 100));
  index.write({Updates{last}});
  check_with_filters(index);
  for (Item& item : last) item.attributes = all_null();
  index.write({Updates{last}});
  index.reopen();
  CHECK(index->count_where("tags IS NULL AND price IS NULL") == 4300);
  index.check();
}

TEST_CASE("remove_where takes out few items, most or all") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  Mirror index(space, with_facts(items_for(space, {.count = 4300})), for_writing_in_little);
  using Form = Condition::Form;
  Dice dice(1);
  const Filter few({Form::less, "serial", {40}}, dice);
  const Filter more({Form::less, "serial", {90}}, dice);
  // An item that is named twice is removed once.
  index.write({few, more, ids_of(matching(index.items(), few))});
  index.write({Filter({Form::is, "draft", {null}}, dice)});
  check_with_filters(index);
  CHECK(index->remove_where("FALSE").removed == 0);
  CHECK(index->remove_where("TRUE") == WriteSummary{.removed = index.items().size()});
  check_holds(*index, space, {});
}

TEST_CASE("remove_where is refused after a batch's adds and updates") {
  Mirror index(plane, with_facts(in_the_plane(50)));
  WriteBatch batch = index->batch();
  GENERATE(false, true) ? batch.add(1, origin) : batch.update(1, {{"n", 1}});
  check_error([&] { batch.remove_where("TRUE"); }, Errc::invalid_argument, "before");
  CHECK(batch.commit().count == 50);
}

TEST_CASE("an update of an id that is absent at its turn fails its whole batch") {
  const std::size_t size = GENERATE(1, 600, 2500);  // For each way of committing.
  CAPTURE(size);
  Mirror index(plane, with_facts(in_the_plane(2600)), for_writing_in_little);
  const auto names = index->attributes();
  Updates others{slice(index.items(), 0, size)};
  for (Item& item : others.items) item.attributes = {{"new", std::string(1000, 'x')}};
  const auto update = [](const Id& id) { return Updates{{{.id = id, .attributes = {{"n", 1}}}}}; };
  Dice dice(1);
  const Filter lacking({Condition::Form::is, "n", {null}}, dice);
  const Id doomed = matching(index.items(), lacking).back().id;
  const std::vector<std::pair<Changes, Id>> batches{
      {{others, update(7777)}, 7777},
      {{others, update(7777), Items{{7777, {0, 0}}}}, 7777},
      {{others, Ids{2555}, update(2555)}, 2555},
      {{others, Items{{7777, {0, 0}}}, Ids{7777}, update(7777)}, 7777},
      {{lacking, update(doomed)}, doomed}};
  for (const auto& batch : batches) {
    check_error([&] { index.write(batch.first); }, Errc::not_found, batch.second.to_string());
    require_same(exported(*index), index.items());
    CHECK((index->attributes() == names));
  }
  check_error([&] { index->update("text", {{"n", 1}}); }, Errc::invalid_value);
  index.write({others});
  check_with_filters(index);
}

TEST_CASE("a cancelled update or removal by filter changes nothing") {
  Mirror index(plane, with_facts(in_the_plane(3000)), for_writing_in_little);
  Dice dice(1);
  Updates updates = updates_of(index.items(), dice);
  updates.items[0].attributes.add("new", 1);
  for (const Mirror::Change& change :
       Changes{updates, Filter({Condition::Form::is, "n", {null}}, dice)}) {
    const auto names = index->attributes();
    const std::size_t cancelled = cancel_until_done(
        [&](const ProgressCallback& progress) { index.write({change}, progress); },
        [&] {
          require_same(exported(*index), index.items());
          CHECK((index->attributes() == names));
        });
    CHECK(cancelled > 0);
    check_with_filters(index);
  }
}

TEST_CASE("items with hundreds of long tags are found by each of them") {
  const auto tag = [](std::size_t number) { return std::to_string(number) + std::string(50, 't'); };
  Items items = in_the_plane(700);
  for (Item& item : items) {
    Strings tags{"shared", "shared"};
    for (std::size_t i = 0; i < 300; ++i) tags.push_back(tag(item.id.number() * 300 + i));
    item.attributes = {{"tags", tags}, {"n", static_cast<std::int64_t>(item.id.number() % 10)}};
  }
  // They come at once, or make a small page overflow.
  Mirror index(plane, slice(items, 0, GENERATE(10, 700)), for_writing_in_little);
  index.add_in_batches(slice(items, index->size(), 700), 115);
  const auto check_found = [&] {
    const Items now = index.items();
    CHECK(index->count_where("tags CONTAINS 'shared'") == now.size());
    for (const Item& item : {now.front(), now.back()}) {
      const Where where{"tags CONTAINS ? AND n = ?", tag(item.id.number() * 300 + 299),
                        item.attributes["n"]};
      CHECK(ids_of(index->search(origin, {.where = where})) == Ids{item.id});
    }
    CHECK(index->count_where({"tags NOT CONTAINS ?", tag(5) + 't'}) == now.size());
    index.check();
  };
  check_found();
  index.remove_in_batches(ids_of(slice(items, 0, 690)), 230);
  check_found();
  index->compact();
  check_found();
}

TEST_CASE("compaction, backup and a build keep the attributes") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Items items = with_facts(items_for(space, {.count = 4500, .id_type = IdType::string}));
  // Of rows with one id, the last has its attributes kept.
  Items rows = with_facts(slice(items, 100, 500), 2);
  rows.insert(rows.end(), items.begin(), items.end());
  const TempIndex built = Dataset(space, rows).index({.memory = least_memory});
  check_with_filters(*built, space, items);

  Index index = Index::open(built.index(), for_writing_in_little);
  index.remove(ids_of(slice(items, 0, 300)));
  index.backup(built.path() / "copy");
  check_with_filters(Index::open(built.path() / "copy"), space, slice(items, 300, 4200));
  // The buckets of vectors become a tree.
  index.compact(
      {.settings = {.type = space.type, .kind = is_dense(*space.type) ? Kind::kdtree : Kind::lsh}});
  check_with_filters(index, space, slice(items, 300, 4200));
}

TEST_CASE("merge unites the attributes of indexes that came by them in another order") {
  const Items first = with_facts(in_the_plane(3000));
  const Items second = with_facts(numbered(points_of(Shape::grid, 3000, 2).matrix(), 2500), 2);
  const Items bare = numbered(points_of(Shape::line, 100, 2).matrix(), 5450);
  const std::array sources{TempIndex(first), TempIndex(second), TempIndex(bare)};
  REQUIRE((sources[0]->attributes() != sources[1]->attributes()));
  const TempFolder merged;
  merge(merged.index(), std::array{sources[0].index(), sources[1].index(), sources[2].index()},
        {.on_clash = Clash::last}, {.memory = least_memory});
  Items expected = slice(first, 0, 2500);
  for (const Items& more : {slice(second, 0, 2950), bare})
    expected.insert(expected.end(), more.begin(), more.end());
  check_with_filters(Index::open(merged.index()), plane, expected);
}

TEST_CASE("merge mixes integers with reals, and refuses other types under one name") {
  const auto one_with = [](int id, const Attributes& attributes) {
    return TempIndex({{.id = id, .vector = {0, 0}, .attributes = attributes}});
  };
  const TempIndex first = one_with(1, {{"Price", 1}, {"note", null}});
  const TempIndex second = one_with(2, {{"note", "x"}, {"price", 0.5}});
  const TempIndex third = one_with(3, {{"PRICE", "free"}});
  const TempFolder merged;
  check_error(
      [&] {
        merge(merged.index(), std::array{first.index(), third.index()});
      },
      Errc::invalid_value, "PRICE");
  CHECK(entries_in(merged.path()) == 0);
  merge(merged.index(), std::array{first.index(), second.index()});
  const Index index = Index::open(merged.index());
  CHECK((index.attributes() == std::vector<AttributeInfo>{{"Price", AttributeType::real},
                                                          {"note", AttributeType::string}}));
  CHECK(index.count_where("price <= 1") == 2);
}

}  // namespace
}  // namespace nearstone::test
