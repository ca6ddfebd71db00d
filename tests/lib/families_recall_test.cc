// The recall promise of every family, in searches and in joins.
#include "tests/support/pairs.h"

namespace nearstone::test {
namespace {

// Returns the most exact distances that one of `searches` needed for a query, on average.
std::uint64_t check_searches(const Index& index, const Dataset& data, const Dataset& queries,
                             const std::vector<SearchOptions>& searches,
                             const Doubles& targets = {0.6, 0.9, 0.99}) {
  std::uint64_t most = 0;
  for (SearchOptions options : searches) {
    const Results truth =
        index.search(queries.matrix(), {.k = options.k, .radius = options.radius, .exact = true});
    for (const double target : targets) {
      options.recall = target;
      INFO(describe(options));
      Results found;
      const Stats cost = cost_of(index, [&] { found = index.search(queries.matrix(), options); });
      CHECK(recall_of(found, truth) >= target - 0.01);
      if (target <= default_recall) most = std::max(most, cost.distances / queries.size());
      CHECK(std::ranges::max(found.distances) <= options.radius.value_or(infinity));
      data.check_hits(found.hits(0), queries, 0);
    }
  }
  return most;
}

// The same for a join of the index with itself. Only the first items' pairs are judged.
std::uint64_t check_join(const Index& index, const Dataset& data, const SearchOptions& options) {
  INFO("a join:" << describe(options));
  const Matrix judged = data.matrix().slice(0, 300);
  SearchOptions exact{.radius = options.radius, .exact = true};
  if (options.k) exact.k = *options.k + 1;
  const Pairs truth = pairs_from(data.items, hits_of(index.search(judged, exact)), options, true);
  Pairs found;
  const Stats cost = cost_of(index, [&] { found = index.join(options); });
  std::erase_if(found, [&](const Pair& pair) { return data.row_of(pair.left) >= judged.rows; });
  CHECK(recall_of_pairs(found, truth, options) >= options.recall.value() - 0.01);
  return cost.distances / data.size();
}

TEST_CASE("recall holds in every family without a scan, for k, radius and join") {
  const Settings space = GENERATE(from_range(lsh_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space);
  const Dataset queries = dataset_of(space, {.count = 250, .seed = 2});
  const TempIndex index = data.index();
  const double near = radius_for(*index, queries.matrix(), 3);
  const std::size_t few = data.size() / 4;
  CHECK(check_searches(*index, data, queries, {{.k = 1}, {.k = 10}, {.radius = near}}) < few);
  CHECK(check_join(*index, data, {.k = 3, .recall = 0.8}) < few);
  CHECK(check_join(*index, data, {.radius = near, .recall = 0.95}) < few);
  check_searches(*index, data, queries,
                 {{.k = 60}, {.radius = radius_for(*index, queries.matrix(), 60)}}, {0.9});
}

TEST_CASE("recall holds on skewed, sparse, badly scaled, repeated and unrelated items") {
  const Settings space = GENERATE(from_range(lsh_spaces()));
  for (const Spread spread : std::span(spreads).subspan(1)) {
    CAPTURE(space, spread);
    const Dataset data = dataset_of(space, {.spread = spread});
    const Dataset queries = dataset_of(space, {.spread = spread, .count = 250, .seed = 2});
    const TempIndex index = data.index();
    const double near = radius_for(*index, queries.matrix(), 3);
    check_searches(*index, data, queries, {{.k = 5}, {.radius = near}}, {0.8, 0.97});
    if (spread == Spread::skewed || spread == Spread::sparse)
      check_join(*index, data, {.radius = near, .recall = 0.9});
  }
}

// In a smaller index, going through one whole table is often the cheapest plan.
TEST_CASE("recall holds in a large index by probes that read a small part of it") {
  const Settings space = GENERATE(from_range(classic_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space, {.count = 12'000, .originals = 1000});
  const Dataset queries = dataset_of(space, {.count = 250, .originals = 1000, .seed = 2});
  TempIndex index = data.index();
  const double near = radius_for(*index, queries.matrix(), 1);
  CHECK(check_searches(*index, data, queries, {{.k = 1}, {.radius = near}}, {0.7, 0.95}) <
        data.size() / 10);
  index.reopen();
  CHECK(index->search(data[0], {.radius = near / 2, .recall = 0.7}).at(0).distance == 0);
  CHECK(index->stats().pages_read < index->info().buckets / *index->info().tables / 2);
}

TEST_CASE("recall holds for the joins of learned buckets and of a kdtree") {
  for (const Settings& space : std::span(all_spaces()).subspan(lsh_spaces().size())) {
    CAPTURE(space);
    const Dataset data = dataset_of(space, {.count = 4000, .originals = 1000});
    const TempIndex index = data.index();
    const double radius = radius_for(*index, data.matrix(), 10);
    CHECK(check_join(*index, data, {.k = 10, .recall = 0.8}) < data.size() / 5);
    CHECK(check_join(*index, data, {.radius = radius, .recall = 0.95}) < data.size() / 5);
  }
}

TEST_CASE("recall holds in hyperplane and pstable on the shapes that are hard for a tree") {
  const Shape shape = GENERATE(from_range(hard_shapes));
  for (const Metric metric : {Metric::cosine, Metric::euclidean, Metric::manhattan}) {
    const Settings space{.dimensions = 6,
                         .metric = metric,
                         .type = ValueType::float32,
                         .family = metric == Metric::cosine ? Family::hyperplane : Family::pstable};
    CAPTURE(space, shape);
    const Points points = points_of(shape, past_exact + 300, 6, ValueType::float32);
    std::array<Items, 2> parts;
    for (std::size_t row = 0; row < points.size(); ++row)
      parts[row % 10 == 0 ? 1 : 0].push_back({row, {points[row].begin(), points[row].end()}});
    const Dataset data(space, parts[0]);
    const Dataset queries(space, parts[1]);
    const TempIndex index = data.index();
    check_searches(*index, data, queries,
                   {{.k = 5}, {.radius = radius_for(*index, queries.matrix(), 5)}}, {0.9});
  }
}

TEST_CASE("an expert's tables, hashes and bin width cost no recall") {
  Settings space = GENERATE(from_range(classic_spaces()));
  const auto [tables, hashes, width] = GENERATE(std::tuple(1, 2, 100.0), std::tuple(5, 12, 0.3));
  space.tables = tables;
  space.hashes = space.metric >= Metric::jaccard ? hashes / 3 + 1 : hashes;
  if (space.family == Family::pstable) space.bin_width = width;
  CAPTURE(space);
  const Dataset data = dataset_of(space);
  const Dataset queries = dataset_of(space, {.count = 200, .seed = 2});
  const TempIndex index = data.index();
  const Info info = index->info();
  CHECK(std::tie(info.tables, info.hashes, info.bin_width) ==
        std::tie(space.tables, space.hashes, space.bin_width));
  const double radius = radius_for(*index, queries.matrix(), 5);
  check_searches(*index, data, queries, {{.k = 5}, {.radius = radius}}, {0.9});
}

TEST_CASE("more probes find more") {
  const Settings space = GENERATE(from_range(classic_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space);
  const Dataset queries = dataset_of(space, {.count = 100, .seed = 2});
  const TempIndex index = data.index();
  const Results truth = index->search(queries.matrix(), {.exact = true});
  Doubles recalls;
  for (const std::size_t probes : {1, 8, 1000}) {
    const Results found = index->search(queries.matrix(), {.probes = probes});
    data.check_hits(found.hits(0), queries, 0);
    recalls.push_back(recall_of(found, truth));
  }
  CAPTURE(recalls);
  CHECK(std::ranges::is_sorted(recalls));
  CHECK(recalls[0] < recalls[2]);
  CHECK(recalls[2] > 0.8);
}

TEST_CASE("a classic index measures its own recall, and calibrating it changes nothing") {
  const Settings space = GENERATE(from_range(classic_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space);
  const Matrix queries = data.matrix().slice(0, 100);
  TempIndex index = data.index();
  CHECK(index->recall({}, {.targets = {0.9}}).at(0).recall >= 0.89);
  const Results found = index->search(queries, {.recall = 0.5});
  CHECK(index->recall(queries, {.targets = {0.5}}).at(0).recall ==
        Approx(recall_of(found, index->search(queries, {.exact = true}))));
  calibrate(index.index(), queries);
  index.reopen();
  require_same(hits_of(index->search(queries, {.recall = 0.5})), hits_of(found));
}

}  // namespace
}  // namespace nearstone::test
