// What adds, removals and batches do, and what they refuse.
#include <cmath>
#include <fstream>

#include "tests/support/mirror.h"

namespace nearstone::test {
namespace {

namespace fs = std::filesystem;

Settings plane(Metric metric, std::optional<Family> family = {}) {
  return {.dimensions = 2,
          .metric = metric,
          .type = ValueType::float32,
          .kind = family ? Kind::lsh : Kind::kdtree,
          .family = family};
}

Settings each_euclidean_plane() {
  return GENERATE(plane(Metric::euclidean), plane(Metric::euclidean, Family::learned),
                  plane(Metric::euclidean, Family::pstable));
}

// Either none, or enough far items that a write goes into buckets or down a tree.
Items maybe_a_crowd() {
  Points points = points_of(Shape::cloud, GENERATE(0, past_exact), 2, ValueType::float32);
  for (double& value : points.values) value = std::round(5000 + 300 * value);
  return numbered(points.matrix(), 1000);
}

const Floats origin{0, 0};

TEST_CASE("a new index answers every call with nothing") {
  Mirror index(GENERATE(from_range(family_spaces())));
  CAPTURE(index.space);
  const Dataset query = dataset_of(index.space, {.count = 1});
  const auto check_empty = [&] {
    index.check();
    CHECK(index->info().count == 0);
    CHECK(index->search(query[0]).empty());
    CHECK(index->search(query[0], {.radius = infinity}).empty());
    CHECK(index->join({.k = 1}).empty());
    CHECK(index->dedup({.radius = 0.5}).empty());
    if (!is_dense(*index.space.type)) return;
    const std::size_t dimensions = *index.space.dimensions;
    CHECK(index->box(Doubles(dimensions, -infinity), Doubles(dimensions, infinity)).empty());
  };
  check_empty();
  index.write({});
  index.write({Items{}, Ids{}, Ids{7}});
  CHECK(index->compact().after.count == 0);
  check_empty();
  index.reopen();
  check_empty();
  index.add(query.items);
  index.check();
}

TEST_CASE("create keeps every setting, and never overwrites") {
  const TempFolder folder;
  const Settings settings{.dimensions = 2,
                          .metric = Metric::manhattan,
                          .type = ValueType::int8,
                          .family = Family::pstable,
                          .tables = 3,
                          .hashes = 5,
                          .bin_width = 2.5,
                          .mapping = "mine"};
  Index::create(folder.index(), settings).add(1, Floats{3, 4});
  check_error([&] { Index::create(folder.index(), {.dimensions = 9}); }, Errc::already_exists);
  for (const bool compacted : {false, true}) {
    if (compacted) compact(folder.index());
    const Index index = Index::open(folder.index());
    CHECK(index.search(origin) == Hits{{1, 7}});
    const Info info = index.info();
    CHECK(std::tie(info.metric, info.type, info.family, info.mapping) ==
          std::tie(settings.metric, settings.type, settings.family, settings.mapping));
    CHECK(std::tie(info.tables, info.hashes, info.bin_width) ==
          std::tie(settings.tables, settings.hashes, settings.bin_width));
  }
}

TEST_CASE("a refused create leaves nothing behind") {
  const TempFolder folder;
  check_error([&] { Index::create(folder.index(), {}); }, Errc::invalid_argument, "dimensions");
  check_error([&] { Index::create(folder.index(), plane(Metric::dot)); }, Errc::invalid_argument,
              "dot");
  check_error([&] { Index::create(folder.index(), {.dimensions = 2}, {.memory = 1000}); },
              Errc::memory_too_small);
  check_error([&] { Index::open(folder.index(), for_writing); }, Errc::not_found);
  check_error([&] { Index::open(folder.path(), for_writing); }, Errc::not_an_index);
  CHECK(fs::is_empty(folder.path()));
  std::ofstream(folder.path() / "notes.txt") << "mine";
  check_error([&] { Index::create(folder.path(), {.dimensions = 2}); }, Errc::not_an_index);
  CHECK(entries_in(folder.path()) == 1);
}

TEST_CASE("the first rows that are stored decide the types that create left out") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempFolder folder;
  {
    Index index = Index::create(folder.index(), {.dimensions = 2, .kind = kind}, for_writing);
    check_error([&] { index.add(1, Floats{NAN, 0}); }, Errc::invalid_value);
    index.batch().add(1, origin);  // Discarded.
    CHECK(index.remove("a").removed == 0);
    index.compact();
  }
  Index index = Index::open(folder.index(), for_writing);
  CHECK(index.info().id_type_is_open);
  index.add("a", std::vector<std::uint8_t>{1, 200});
  CHECK(index.layout() == Layout{ValueType::uint8, IdType::string, 2});
  index.remove("a");
  index.compact();
  CHECK_FALSE(index.info().id_type_is_open);
  check_error([&] { index.add(1, origin); }, Errc::invalid_value, "string");
  check_error([&] { index.add("b", Floats{0.5, 0}); }, Errc::invalid_value, "cannot hold");
}

TEST_CASE("a write returns what was stored, never rescaled") {
  const TempFolder folder;
  Index lsh = Index::create(
      folder.index(), {.dimensions = 2, .metric = Metric::cosine, .kind = Kind::lsh}, for_writing);
  lsh.add(1, Doubles{3, 4});
  lsh.add(2, Doubles{0.1, 7});
  CHECK(exported(lsh) == Items{{1, {3, 4}}, {2, {0.1F, 7}}});
  Index tree = Index::create(folder.path() / "tree", {.dimensions = 2}, for_writing);
  tree.add(1, Doubles{3, 4});
  tree.add(2, Doubles{0.1, 16777217});
  CHECK(tree.get(2) == Item{2, {0.1, 16777217}});
}

TEST_CASE("equal distances come by id, whatever the order of the writes") {
  Mirror index(each_euclidean_plane(), maybe_a_crowd());
  CAPTURE(index.space, index->size());
  index.add_in_batches({{40, {1, 0}}, {10, {0, 1}}, {30, {-1, 0}}, {20, {0, -1}}}, 1);
  for (const bool compacted : {false, true}) {
    if (compacted) index->compact();
    CHECK(index->search(origin, {.k = 2, .exact = true}) == Hits{{10, 1}, {20, 1}});
    CHECK(index->search(origin, {.k = 4}) == Hits{{10, 1}, {20, 1}, {30, 1}, {40, 1}});
  }
}

TEST_CASE("a removed item stays removed after reopening and compaction") {
  Mirror index(each_euclidean_plane(), maybe_a_crowd());
  CAPTURE(index.space, index->size());
  index.add({{1, {0, 0}}, {2, {0, 3}}, {3, {0, 7}}});
  CHECK(index->search(origin, {.k = 1}) == Hits{{1, 0}});
  index.remove({1});
  const auto check_removed = [&] {
    CHECK(index->search(origin, {.k = 1}) == Hits{{2, 3}});
    CHECK(index->count_box(origin, Floats{0, 7}) == 2);
    CHECK_FALSE(index->contains(1));
    check_error([&] { (void)index->search_like(1); }, Errc::not_found);
  };
  check_removed();
  index.reopen();
  check_removed();
  index->compact();
  check_removed();
}

TEST_CASE("nothing remains of a replaced item") {
  Items crowd = maybe_a_crowd();
  for (Item& item : crowd) item.id = item.id.to_string();
  Mirror index(each_euclidean_plane(), crowd);
  CAPTURE(index.space, crowd.size());
  index.add_in_batches({{"k", {0, 0}}, {"k", {30, 40}}}, 1);
  CHECK(index->size() == crowd.size() + 1);
  CHECK(index->search(origin, {.k = 5, .radius = 100}) == Hits{{"k", 50}});
  CHECK(index->search(origin, {.radius = 1}).empty());

  index.add({{"8", {1, 1}}, {"9", {2, 2}}, {"8", {5, 5}}});
  CHECK(index->get("8") == Item{"8", {5, 5}});
  CHECK(index->search(Floats{1, 1}, {.radius = 0}).empty());
  index.check();
}

TEST_CASE("a batch acts, and is summed up, as its changes one by one") {
  Mirror index(each_euclidean_plane(), maybe_a_crowd());
  CAPTURE(index.space, index->size());
  const std::uint64_t crowd = index->size();
  WriteBatch batch = index->batch();
  batch.remove(1);
  batch.add(1, Floats{1, 1});
  batch.add(1, Floats{2, 2});
  batch.remove(Ids{1, 1, 2});
  batch.add(1, Floats{3, 3});
  batch.add(2, Floats{4, 4});
  batch.remove(2);
  CHECK(batch.commit() ==
        WriteSummary{.added = 3, .replaced = 1, .removed = 2, .count = crowd + 1});
  CHECK(index->box(origin, Floats{9, 9}) == Items{{1, {3, 3}}});
  CHECK(index->add(1, Floats{3, 3}) == WriteSummary{.replaced = 1, .count = crowd + 1});
  CHECK(index->remove(Ids{2, 1, 1}) == WriteSummary{.removed = 1, .count = crowd});
  index.check();
}

TEST_CASE("every metric and type takes adds, replacements and removals") {
  const std::size_t number = GENERATE(range(std::size_t{0}, all_spaces().size()));
  const IdType id_type = number % 2 == 0 ? IdType::uint64 : IdType::string;
  const Items first = items_for(all_spaces()[number], {.count = 2600, .id_type = id_type});
  const Items second =
      items_for(all_spaces()[number], {.count = 2600, .id_type = id_type, .seed = 2});
  Mirror index(all_spaces()[number], slice(first, 0, past_exact));
  CAPTURE(index.space, id_type);
  index.add_in_batches(slice(first, past_exact, 10), 1);
  index.write({slice(second, 2000, 600), ids_of(slice(first, 1900, 200)), slice(first, 2050, 100)});
  index.check();
  index.reopen();
  index.remove_in_batches(ids_of(slice(first, 0, 200)), 67);
  index.add(slice(second, 100, 200));
  index.check();
}

TEST_CASE("an index that was emptied finds only what it is given afterwards") {
  Mirror index(GENERATE(from_range(family_spaces())));
  CAPTURE(index.space);
  const Dataset data = dataset_of(index.space, {.count = 600});
  index.add(slice(data.items, 0, 300));
  index.remove_in_batches(ids_of(index.items()), 110);
  index.check();
  CHECK(index->search(data[0]).empty());
  index.add(slice(data.items, 300, 300));
  index.check();
}

TEST_CASE("lsh needs no least number of items") {
  Mirror index(
      {.dimensions = 3, .metric = Metric::euclidean, .type = ValueType::float32, .kind = Kind::lsh},
      {{1, {1, 2, 3}}});
  CHECK(index->search(Floats{1, 2, 3}) == Hits{{1, 0}});
  const Floats values = clustered(2000, 3, 1);
  index.add(numbered({values, 3}, 2));
  const Results found = index->search({values, 3}, {.k = 1});
  for (std::size_t row = 0; row < 2000; ++row) REQUIRE(found.hits(row) == Hits{{row + 2, 0}});
}

TEST_CASE("the number of a row without an id has never been used") {
  const Settings space = each_euclidean_plane();
  CAPTURE(space);
  const TempFolder folder;
  const Floats values{1, 1, 2, 2};
  // Uses two numbers up, and leaves no item with them.
  const auto next_number = [&](Index& index) {
    const std::uint64_t first = index.add(Matrix(values, 2)).first_new_id.value();
    CHECK(index.get(first + 1) == Item{first + 1, {2, 2}});
    CHECK(index.remove(Ids{first, first + 1}).removed == 2);
    return first;
  };
  {
    Index index = Index::create(folder.index(), space, for_writing);
    CHECK(next_number(index) == 0);
    CHECK(next_number(index) == 2);
    index.add(10, origin);
    index.add(5, origin);
    index.remove(99);
    CHECK(next_number(index) == 11);

    WriteBatch batch = index.batch();
    batch.add(20, origin);
    batch.remove(20);
    batch.add(Matrix(origin));
    batch.add(Matrix(origin));
    CHECK(batch.commit().first_new_id == 21);
    index.remove(Ids{21, 22});
  }
  Index index = Index::open(folder.index(), for_writing);
  CHECK(next_number(index) == 23);
  index.compact();
  CHECK(next_number(index) == 25);
  index.backup(folder.path() / "copy");
  Index copy = Index::open(folder.path() / "copy", for_writing);
  CHECK(next_number(copy) == 27);
}

TEST_CASE("every uint64 can be written as an id, and the highest leaves no number") {
  constexpr auto highest = std::numeric_limits<std::uint64_t>::max();
  Mirror index(each_euclidean_plane());
  CAPTURE(index.space);
  index.add_in_batches({{highest, {1, 1}}, {0, {1, 1}}, {highest / 2 + 1, {1, 1}}}, 1);
  CHECK(ids_of(index->search(Floats{1, 1})) == Ids{0, highest / 2 + 1, highest});
  index.remove({highest});
  index.reopen();
  CHECK(index->info().bytes < 200'000);
  check_error([&] { index->add(Matrix(origin)); }, Errc::invalid_value, "give every row an id");
  index.check();
}

TEST_CASE("a built index numbers on from its highest id") {
  const TempIndex built({{7, {1, 1}}, {3, {2, 2}}}, each_euclidean_plane());
  CHECK(Index::open(built.index(), for_writing).add(Matrix(origin)).first_new_id == 8);
}

TEST_CASE("a batch with a value that is not finite is refused whole, with its row") {
  Mirror index(each_euclidean_plane(), {{1, {0, 1}}, {2, {0, 2}}});
  CAPTURE(index.space);
  for (const float bad : {NAN, INFINITY, -INFINITY}) {
    const Floats rows{1, 1, 2, 2, 3, 3, 4, bad, 5, 5};
    check_error(
        [&] {
          index->add(Matrix(rows, 2), Ids{1, 2, 3, 4, 5});
        },
        Errc::invalid_value, "row 3");
    CHECK(error_of([&] { index->add(Matrix(rows, 2)); }).row() == 3);
    index.check();
  }
  CHECK(index->add(Matrix(origin)).first_new_id == 3);
}

TEST_CASE("a batch with a zero vector is refused whole where only direction counts") {
  Mirror index(GENERATE(plane(Metric::cosine), plane(Metric::angular, Family::learned),
                        plane(Metric::cosine, Family::hyperplane)));
  CAPTURE(index.space);
  for (const std::uint64_t id : {7, 8}) {
    check_error(
        [&] {
          index.add({{1, {2, 1}}, {2, {0, 0}}, {3, {1, 2}}});
        },
        Errc::invalid_value, "row 1 (counting from 0): the vector is all zeros");
    index.add({{id, {1, 1}}});
    index.check();
  }
}

TEST_CASE("a refused call leaves its batch usable, and names the row within the batch") {
  Mirror index(each_euclidean_plane(), {{1, {0, 1}}, {2, {0, 2}}});
  CAPTURE(index.space);
  WriteBatch batch = index->batch();
  batch.add(3, Floats{0, 3});
  const Floats rows{7, 7, 8, 8};
  check_error([&] { batch.add(4, Floats{1, 2, 3}); }, Errc::dimension_mismatch, "row 1");
  check_error([&] { batch.add(Matrix(rows, 2), Ids{90, "a"}); }, Errc::invalid_value, "row 2");
  check_error([&] { batch.add(Matrix(rows, 2), Ids{90}); }, Errc::invalid_argument, "1 ids");
  check_error([&] { batch.add(4, Doubles{1e39, 0}); }, Errc::invalid_value, "cannot hold");
  CHECK_THROWS_AS(batch.add(4, "some text"), Error);
  check_error([&] { batch.remove(Ids{1, "2"}); }, Errc::invalid_value, "string");
  batch.add(Matrix(origin));
  CHECK(batch.commit() == WriteSummary{.added = 2, .count = 4, .first_new_id = 4});
  CHECK(exported(*index) == Items{{1, {0, 1}}, {2, {0, 2}}, {3, {0, 3}}, {4, {0, 0}}});
}

TEST_CASE("bad string ids and bad text are refused") {
  Mirror index({.metric = Metric::jaccard, .type = ValueType::text},
               {{.id = std::string(max_id_bytes, 'x'), .text = "one two three"}});
  check_error([&] { index->add("", "text"); }, Errc::invalid_value, "empty");
  check_error([&] { index->add("caf\xe9", "text"); }, Errc::invalid_value, "UTF-8");
  check_error([&] { index->add("a", "caf\xe9"); }, Errc::invalid_value, "UTF-8");
  check_error([&] { index->add(std::string(max_id_bytes + 1, 'x'), "text"); }, Errc::invalid_value,
              "1024");
  check_error([&] { index->add(Matrix(Vector("text"))); }, Errc::invalid_value, "no id");
  check_error([&] { index->remove(7); }, Errc::invalid_value, "number");
  index.add({{.id = "empty"}, {.id = std::string("a\0b", 3), .text = "one"}, {.id = "a"}});
  index.remove({"a"});
  index.check();
}

TEST_CASE("nothing of a batch is seen before its commit, or after it is discarded") {
  const Settings space = GENERATE(from_range(family_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space, {.count = 40});
  Mirror index(space, slice(data.items, 0, 20));
  const auto begin_batch = [&] {
    WriteBatch batch = index->batch();
    batch.add(data.matrix(), ids_of(data.items));
    batch.remove(data.items[0].id);
    return batch;
  };
  (void)begin_batch();
  index.reopen();
  WriteBatch batch = begin_batch();
  index.check();
  batch.commit();
  check_holds(*index, space, slice(data.items, 1, 39));
  check_error([&] { batch.commit(); }, Errc::invalid_argument);
  check_error([&] { batch.remove(1); }, Errc::invalid_argument);
  CHECK(index->remove(data.items[1].id).count == 38);
}

TEST_CASE("a new mapping is committed with its batch") {
  Mirror index(plane(Metric::euclidean), maybe_a_crowd());
  const Index reader = Index::open(index.index(), {.refresh_interval = std::chrono::seconds(0)});
  index->batch().set_mapping("discarded");
  CHECK(index->info().mapping.empty());
  WriteBatch batch = index->batch();
  batch.set_mapping("mine");
  if (GENERATE(false, true)) batch.add(1, origin);
  batch.commit();
  CHECK(index->info().mapping == "mine");
  CHECK(reader.info().mapping == "mine");
  index->compact();
  CHECK(reader.info().mapping == "mine");
}

TEST_CASE("a batch copies its rows") {
  Mirror index(each_euclidean_plane(), {{1, {1, 1}}});
  Floats row{2, 2};
  WriteBatch batch = index->batch();
  batch.add(2, row);
  row[0] = 9;
  batch.commit();
  CHECK(index->get(2) == Item{2, {2, 2}});
}

TEST_CASE("items that were written but never closed are there, and survive compaction") {
  Mirror writer(GENERATE(from_range(family_spaces())));
  CAPTURE(writer.space);
  writer.add_in_batches(items_for(writer.space, {.count = 120}), 40);
  // The files as a process leaves them that exits without closing.
  const fs::path left = writer.path() / "left";
  fs::copy(writer.index(), left, fs::copy_options::recursive);
  check_holds(Index::open(left), writer.space, writer.items());
  {
    Index index = Index::open(left, for_writing);
    check_holds(index, writer.space, writer.items());
    index.compact();
  }
  check_holds(Index::open(left), writer.space, writer.items());
}

}  // namespace
}  // namespace nearstone::test
