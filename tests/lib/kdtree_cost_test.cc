// A kdtree stays shallow, and a query does little of the work of a scan.
#include <cmath>

#include "tests/support/judge.h"

namespace nearstone::test {
namespace {

// Twice the depth and four times the leaves of a tree whose pages are all full.
void check_shallow(const Info& info) {
  const double full_leaves = std::ceil(static_cast<double>(info.count) / 256);
  CHECK(info.depth <= 2 * std::ceil(std::log2(full_leaves) / 4));
  CHECK(static_cast<double>(info.leaves) <= 4 * full_leaves);
}

TEST_CASE("no shape of data makes a kdtree deep, under any rule") {
  for (const Shape shape : hard_shapes) {
    const Points points = points_of(shape, 30'000, 2);
    for (const SplitRule rule : split_rules) {
      CAPTURE(shape, rule);
      check_shallow(TempIndex(points.matrix(), {.split_rule = rule})->info());
    }
  }
}

TEST_CASE("a kdtree that is built on disk is as shallow, and as exact") {
  std::size_t turn = 0;
  for (const Shape shape : hard_shapes) {
    const SplitRule rule = split_rules.at(++turn % split_rules.size());
    CAPTURE(shape, rule);
    const Points points = points_of(shape, 250'000, 3);
    const TempIndex index(points.matrix(), {.split_rule = rule}, {}, {.memory = least_memory});
    check_shallow(index->info());
    Hits complete = index->search(points[7], {.k = points.size()});
    REQUIRE(complete.size() == points.size());
    complete.resize(100);
    require_same(index->search(points[7], {.k = 100}), complete);
    for (std::size_t row = 0; row < points.size(); row += 4999)
      REQUIRE(index->get(row).value() == Item{row, {points[row].begin(), points[row].end()}});
  }
}

TEST_CASE("among equal points the lowest ids are found without looking at the rest") {
  const Shape shape = GENERATE(Shape::all_equal, Shape::mostly_equal);
  const Measure measure = GENERATE(Measure{Metric::euclidean}, Measure{Metric::cosine},
                                   Measure{Metric::minkowski, 1.5}, Measure{Metric::haversine});
  const IdType id_type = GENERATE(IdType::uint64, IdType::string);
  const std::size_t dimensions = measure.metric == Metric::euclidean ? 8 : 2;
  CAPTURE(shape, measure, id_type);
  const Points points = points_of(shape, 30'000, dimensions);
  const TempIndex index(points.matrix(), {.metric = measure.metric, .p = measure.p},
                        scattered_ids(points.size(), id_type));
  for (const double aside : {0.0, 1e-4}) {
    Doubles query = points_of(Shape::all_equal, 1, dimensions).values;
    query.back() += aside;
    Hits expected = index->search(query, {.k = points.size()});
    expected.resize(10);
    const Stats cost = cost_of(*index, [&] { CHECK(index->search(query) == expected); });
    CHECK(cost.distances < points.size() / 10);
  }
}

TEST_CASE("a cold query reads a few pages, and computes few distances") {
  const Points points = points_of(Shape::globe, 40'000, 2);
  const Points queries = points_of(Shape::globe, 20, 2, ValueType::float64, 2);
  const auto check_prunes = [&](Measure measure, SplitRule rule) {
    CAPTURE(measure, rule);
    TempIndex index(points.matrix(),
                    {.metric = measure.metric, .p = measure.p, .split_rule = rule});
    CHECK(index->stats().pages_read <= 1);
    const double radius = index->search(queries[0]).back().distance;
    for (const SearchOptions& options : {SearchOptions{}, SearchOptions{.radius = radius}}) {
      index.reopen();
      (void)index->search(queries[0], options);
      CHECK(index->stats().pages_read < index->info().leaves / 5);
      const Stats cost = cost_of(*index, [&] { (void)index->search(queries.matrix(), options); });
      CHECK(cost.distances / queries.size() < points.size() / 30);
    }
  };
  for (const Measure& measure : measures) check_prunes(measure, SplitRule::widest);
  for (const SplitRule rule : split_rules) check_prunes({Metric::haversine}, rule);
}

TEST_CASE("pruning works at any scale and offset, and beside far outliers") {
  const auto [offset, scale] =
      GENERATE(std::pair(0.0, 1e-310), std::pair(0.0, 1e-200), std::pair(0.0, 1.0),
               std::pair(0.0, 1e200), std::pair(1e9, 1e-3));
  Points points = points_of(Shape::cloud, 30'000, 3);
  for (double& value : points.values) value = offset + scale * value;
  points.add(Doubles{1e308, -1e308, 1e308, 0, 0, -1e300});
  const TempIndex index(points.matrix());
  const Stats cost = cost_of(*index, [&] { (void)index->search(points.matrix().slice(0, 20)); });
  CAPTURE(offset, scale);
  CHECK(cost.distances / 20 < points.size() / 20);
}

TEST_CASE("a thin box reads about the square root of the leaves, and a range only its own") {
  const TempIndex plane(points_of(Shape::globe, 250'000, 2).matrix());
  CHECK(plane->box(Doubles{10, -infinity}, Doubles{10.01, infinity}).size() > 3);
  CHECK(static_cast<double>(plane->stats().pages_read) < 3 * std::sqrt(plane->info().leaves));

  const TempIndex line(points_of(Shape::sorted, 250'000, 1).matrix());
  CHECK(line->box(Doubles{70'000}, Doubles{70'099}).size() == 100);
  CHECK(line->stats().pages_read <= 2 * (line->info().depth + 1));
}

TEST_CASE("counting skips what it covers") {
  const Metric metric = GENERATE(Metric::euclidean, Metric::manhattan, Metric::haversine);
  CAPTURE(metric);
  const Points points = points_of(Shape::globe, 250'000, 2);
  TempIndex index(points.matrix(), {.metric = metric});
  const std::uint64_t leaves = index->info().leaves;
  CHECK(index->count_box(Doubles(2, -infinity), Doubles(2, infinity)) == points.size());
  CHECK(index->stats().pages_read <= 1);
  CHECK(index->count(Doubles{1, 2}, {.radius = 30'000}) == points.size());
  CHECK(index->stats().pages_read < leaves / 10);

  CHECK(index->count_box(Doubles{-80, -170}, Doubles{80, 170}) > points.size() / 2);
  CHECK(index->stats().pages_read < leaves / 3);
  index.reopen();
  const double radius = metric == Metric::haversine ? 12'000 : 150;
  CHECK(index->count(Doubles{1, 2}, {.radius = radius}) > points.size() / 2);
  CHECK(index->stats().pages_read < leaves / 3);
  CHECK(index->stats().distances < points.size() / 3);
}

}  // namespace
}  // namespace nearstone::test
