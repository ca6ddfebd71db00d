// An index stays balanced, sound and true to its recall as it grows, shifts and shrinks.
#include <cmath>

#include "storage/folder.h"
#include "storage/meta.h"
#include "tests/support/mirror.h"

namespace nearstone::test {
namespace {

Settings dense(Kind kind, std::size_t dimensions, Metric metric = Metric::euclidean) {
  return {.dimensions = dimensions,
          .metric = metric,
          .type = kind == Kind::lsh ? ValueType::float32 : ValueType::float64,
          .kind = kind};
}

std::uint64_t parts_of(const Index& index) { return index.info().buckets + index.info().leaves; }

// Changes whenever the index is rebuilt, or written in pieces.
std::filesystem::path generation_of(const Mirror& index) {
  return storage::current_generation(index.index());
}

// Returns the exact distances that a query needs by default.
std::uint64_t check_recall(const Index& index, Matrix queries) {
  for (const std::size_t k : {1, 10, 50}) {
    const Results truth = index.search(queries, {.k = k, .exact = true});
    for (const double recall : {0.8, default_recall}) {
      CAPTURE(k, recall);
      CHECK(recall_of(index.search(queries, {.k = k, .recall = recall}), truth) >= recall - 0.015);
    }
  }
  return cost_of(index, [&] { (void)index.search(queries); }).distances / queries.rows;
}

// Every query is held to brute force.
void judge(Mirror& index, const Points& queries) {
  check_sound(index->verify());
  const Items items = index.items();
  Points points{{}, queries.dimensions};
  for (const Item& item : items) points.add(item.vector);
  const Judge judge(*index, points, ids_of(items));
  judge.check_searches(queries);
  judge.check_boxes(4);
}

TEST_CASE("buckets and leaves split as they fill and merge as they empty, without a rebuild") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(21'000, 8, 1);
  Mirror index(dense(kind, 8), numbered(Matrix(values, 8).slice(0, 18'000)));
  const auto generation = generation_of(index);
  const std::uint64_t built = parts_of(*index);

  // All in one small place.
  Floats heap(values.begin() + 18'000 * 8, values.end());
  for (float& value : heap) value /= 100;
  const Items added = numbered({heap, 8}, 18'000);
  index.add_in_batches(added, 150);
  const std::uint64_t grown = parts_of(*index);
  CHECK(grown >= built + 3000 / 384);
  index.check();

  index.remove_in_batches(ids_of(added), 150);
  CHECK(parts_of(*index) <= (built + grown) / 2);
  CHECK(generation_of(index) == generation);
  index.reopen();
  index.check();
}

TEST_CASE("one batch that overfills a bucket or leaf many times is split before it returns") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(2000, 8, 1);
  const Items items = numbered({values, 8});
  Mirror index(dense(kind, 8), slice(items, 0, 10));
  index.add(slice(items, 10, 1990));
  CHECK(parts_of(*index) >= 2000 / 384);
  index.check();
}

TEST_CASE("sorted arrivals and equal points keep a kdtree shallow and its leaves well filled") {
  const Shape shape = GENERATE(Shape::sorted, Shape::all_equal, Shape::doubling);
  CAPTURE(shape);
  Items items = numbered(points_of(shape, 60'000, 2).matrix());
  std::ranges::stable_sort(items, {}, &Item::vector);
  Mirror index(dense(Kind::kdtree, 2));
  index.add_in_batches(items, 500);
  CHECK(index->info().depth <= 4);  // A build makes 2.
  CHECK(index->info().leaves >= items.size() / 256);
  CHECK(index->info().leaves <= items.size() / 64);
  check_sound(index->verify());
  Hits hits;
  const Stats cost = cost_of(*index, [&] { hits = index->search(items.back().vector); });
  CHECK(hits.at(0).distance == 0);
  // No tree prunes among scales that float32 cannot span.
  if (shape != Shape::doubling) CHECK(cost.distances < 2000);
}

TEST_CASE("a kdtree that is a sliding window stays small") {
  const Items items = numbered(points_of(Shape::sorted, 70'000, 2).matrix());
  Mirror index(dense(Kind::kdtree, 2), slice(items, 0, 20'000));
  for (std::size_t first = 0; first < 50'000; first += 1000)
    index.write({slice(items, 20'000 + first, 1000), ids_of(slice(items, first, 1000))});
  CHECK(index->info().depth <= 4);
  CHECK(index->info().leaves <= 20'000 / 64);
  index.check();
}

TEST_CASE("of two heaps of 50,000 equal items that came in batches, the nearer is found") {
  const Settings space = dense(GENERATE(from_range(kinds)), 1);
  CAPTURE(space);
  Floats values(100'000, 4);
  std::fill(values.begin() + 50'000, values.end(), 9);
  Mirror index(space);
  index.add_in_batches(numbered({values, 1}), 2000);
  CHECK(index->search(Floats{8}, {.k = 3, .exact = true}) ==
        Hits{{50000, 1}, {50001, 1}, {50002, 1}});
  CHECK(index->search(Floats{8}, {.k = 3}).at(2).distance == 1);
  index.remove({50000, 50002});
  index.add({{7, {9}}});
  CHECK(index->search(Floats{8}, {.k = 3, .exact = true}) == Hits{{7, 1}, {50001, 1}, {50003, 1}});
  check_sound(index->verify());
}

TEST_CASE("a kdtree agrees with brute force when hard shapes are written into it and removed") {
  const std::size_t number = GENERATE(range(std::size_t{0}, hard_shapes.size()));
  const Shape shape = hard_shapes.at(number);
  const Measure measure = measures.at(number % 5);
  Settings space = dense(Kind::kdtree, 2 + number % 3, measure.metric);
  space.split_rule = split_rules.at(number % 4 + number / 8);
  CAPTURE(shape, space, *space.split_rule);
  const std::size_t dimensions = *space.dimensions;
  // The first items set the origins and the cuts, and are nothing like the rest.
  Mirror index(space, numbered(points_of(Shape::cloud, 300, dimensions).matrix()));
  const Items items = numbered(points_of(shape, 1100, dimensions).matrix(), 200);
  const Points queries = points_of(shape, 1, dimensions, ValueType::float64, 2);
  index.add_in_batches(items, 100);
  judge(index, queries);
  index.remove_in_batches(ids_of(slice(items, 0, 800)), 100);
  judge(index, queries);
}

TEST_CASE("a kdtree of places agrees with brute force as it is written") {
  Mirror index(dense(Kind::kdtree, 2, Metric::haversine));
  std::uint64_t first_id = 0;
  for (const Shape shape : globe_shapes) {
    index.add(numbered(points_of(shape, 300, 2).matrix(), first_id));
    first_id += 250;
  }
  judge(index, {{90, 0, 0.1, -180, 48.85, 24.425}, 2});
  check_error([&] { index.add({{1, {91, 0}}}); }, Errc::invalid_value, "latitude");
}

TEST_CASE("lsh finds items that are nothing like those that it was trained on") {
  const Shape shape = GENERATE(Shape::all_equal, Shape::far_clusters, Shape::all_scales,
                               Shape::denormal, Shape::huge);
  Settings space = dense(Kind::lsh, 6);
  space.family = GENERATE(Family::learned, Family::pstable);
  CAPTURE(shape, space);
  Mirror index(space, numbered(points_of(Shape::cloud, 2500, 6, ValueType::float32).matrix()));
  index.add_in_batches(numbered(points_of(shape, 1000, 6, ValueType::float32).matrix(), 2500), 250);
  index.check();
}

TEST_CASE("the nodes of a router split as its buckets multiply") {
  // Nodes and buckets hold fewest here.
  constexpr std::size_t dimensions = max_dimensions;
  Random random(1);
  const Floats plane = normal_values(2 * dimensions, random);
  std::vector<std::int8_t> values;
  for (int row = 0; row < 2100; ++row) {
    const double x = uniform(random);
    const double y = uniform(random);
    for (std::size_t axis = 0; axis < dimensions; ++axis)
      values.push_back(
          static_cast<std::int8_t>(12 * (x * plane[2 * axis] + y * plane[2 * axis + 1])));
  }
  const Matrix rows(values, dimensions);
  const TempFolder folder;
  Index index = Index::create(folder.index(), {.dimensions = dimensions}, for_writing);
  for (std::size_t first = 0; first < rows.rows; first += 100) index.add(rows.slice(first, 100));
  const auto nodes = [&] {
    const storage::Meta meta =
        read_meta(storage::Database(storage::current_generation(folder.index()), {}));
    return meta.size(storage::Column::nodes).pages - meta.vacant(storage::List::vacant_nodes);
  };
  CAPTURE(index.info().buckets);
  CHECK(nodes() > 2);
  check_sound(index.verify());

  Ids ids;
  for (std::size_t row = 0; row < 1400; ++row) ids.emplace_back(row);
  index.remove(ids);
  check_sound(index.verify());
  CHECK(index.search(rows.row(1777), {.k = 1, .probes = 3}) == Hits{{1777, 0}});
  check_sound(index.verify());
}

TEST_CASE("recall holds in an index that grew from nothing, and after all its items have moved") {
  const Metric metric = GENERATE(Metric::euclidean, Metric::cosine, Metric::dot);
  CAPTURE(metric);
  constexpr std::size_t count = 36'000;
  constexpr std::size_t dimensions = 32;
  Floats values = clustered(count + 600, dimensions, 1);
  const Matrix all(values, dimensions);
  Mirror index(dense(Kind::lsh, dimensions, metric));
  index.add_in_batches(numbered(all.slice(0, count)), 1000);
  CHECK(check_recall(*index, all.slice(count, 600)) < count / 20);

  // Other clusters in another subspace, elsewhere and at another scale.
  std::ranges::reverse(values);
  for (float& value : values) value = 3 * value + 10;
  const auto generation = generation_of(index);
  index.add_in_batches(numbered(all.slice(0, count)), 1000);
  CHECK(generation_of(index) == generation);
  CHECK(check_recall(*index, all.slice(count, 600)) < count / 20);
  CHECK(index->info().buckets < count / 100);
  check_sound(index->verify());
}

TEST_CASE("recall holds in every family that grew from nothing") {
  const Settings space = GENERATE(from_range(family_spaces()));
  CAPTURE(space);
  Mirror index(space);
  const Items items = items_for(space, {.count = 4000, .originals = 40});
  index.add_in_batches(slice(items, 0, 20), 1);
  index.add_in_batches(slice(items, 20, 3980), 299);
  const Dataset queries = dataset_of(space, {.count = 300, .originals = 40, .seed = 2});
  CHECK(check_recall(*index, queries.matrix()) < items.size() / 4);
  index.check();
}

TEST_CASE("an index that has lost most of its items gives their space back by itself") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Items items = items_for(space, {.count = 10'000});
  Mirror index(space, items);
  const std::uint64_t full = index->info().bytes;
  index.remove_in_batches(ids_of(slice(items, 0, 9500)), 500);
  index.reopen();
  CHECK(index->info().bytes < full / 2);
  index.check();
}

TEST_CASE("upkeep that is cancelled fails no write, and is made up for later") {
  const Floats values = clustered(4000, 24, 1);
  const Items items = numbered({values, 24});
  Mirror index(dense(Kind::lsh, 24), slice(items, 0, 100));
  index.add(slice(items, 100, 1500));
  const auto generation = generation_of(index);
  index.write({slice(items, 1600, 1000)}, [](const Progress&) { return false; });
  CHECK(generation_of(index) == generation);
  const Floats queries = clustered(300, 24, 2);
  check_recall(*index, {queries, 24});
  index.check();
  index.add(slice(items, 2600, 1400));
  CHECK(generation_of(index) != generation);
}

TEST_CASE("a batch too large for one write acts as its changes one by one") {
  const Settings space = GENERATE(from_range(some_spaces()));
  // Few rows are applied in pieces, and many are merged by the builder.
  const std::size_t rows = GENERATE(800, 2500);
  CAPTURE(space, rows);
  const Items first = with_long_ids(items_for(space, {.count = 2000 + rows}));
  const Items second = with_long_ids(items_for(space, {.count = 2000 + rows, .seed = 2}));
  Mirror index(space, slice(first, 0, past_exact), for_writing_in_little);
  const auto generation = generation_of(index);
  index.write({ids_of(slice(first, 1900, 200)), slice(second, 2000, rows),
               ids_of(slice(first, 2200, 200)), slice(first, 2250, 300)});
  CHECK(generation_of(index) != generation);
  CHECK(entries_in(index.index()) == 3);
  index.check();
  index.add(slice(second, 0, 10));
  index.reopen();
  index.check();
}

TEST_CASE("a batch of many rows may hold twice the memory") {
  const Items items = with_long_ids(numbered(points_of(Shape::cloud, 40'000, 4).matrix()));
  Mirror index(dense(Kind::kdtree, 4), slice(items, 0, 100), for_writing_in_little);
  index.add(items);
  CHECK(index->info().bytes > 2 * least_memory);
  index.write({ids_of(slice(items, 0, 30'000)), slice(items, 29'000, 1500)});
  index.check();
}

TEST_CASE("a batch of few rows may hold twice the memory") {
  const Settings space{.metric = Metric::jaccard, .type = ValueType::text};
  Items items = items_for(space, {.count = 700});
  Mirror index(space, slice(items, 0, 100), for_writing_in_little);
  for (Item& item : items) item.text += std::string(50'000, '.');
  index.add(items);
  CHECK(index->info().bytes > 2 * least_memory);
  index.check();
}

TEST_CASE("a large batch that is refused, discarded or cancelled leaves nothing") {
  const Settings space = GENERATE(from_range(some_spaces()));
  const std::size_t rows = GENERATE(1000, 2500);
  CAPTURE(space, rows);
  const Items items = with_long_ids(items_for(space, {.count = 300 + rows}));
  Mirror index(space, slice(items, 0, 400), for_writing_in_little);
  const auto check_undone = [&] {
    require_same(exported(*index), index.items());
    CHECK(entries_in(index.index()) == 3);
  };
  const std::vector<Mirror::Change> changes{ids_of(slice(items, 0, 100)), slice(items, 300, rows)};
  check_error([&] { index.write({changes[0], changes[1], Ids{7}}); }, Errc::invalid_value);
  check_undone();
  CHECK_THROWS_AS(index.write(changes, [](const Progress&) -> bool { throw std::bad_cast(); }),
                  std::bad_cast);
  check_undone();
  CHECK(cancel_until_done([&](const auto& progress) { index.write(changes, progress); },
                          check_undone) > 0);
  index.check();
}

}  // namespace
}  // namespace nearstone::test
