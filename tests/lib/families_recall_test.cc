// The recall promise of every family, in searches and in joins.
#include "tests/support/pairs.h"

namespace nearstone::test {
namespace {

constexpr std::array targets{0.6, 0.9, 0.99};

// Returns the most exact distances that a query needed on average, at the middle target.
std::uint64_t check_searches(const Index& index, const Dataset& data, const Dataset& queries,
                             const std::vector<SearchOptions>& searches) {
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
      if (target == targets[1]) most = std::max(most, cost.distances / queries.size());
      CHECK(*std::ranges::max_element(found.distances) <= options.radius.value_or(infinity));
      for (std::size_t query = 0; query < 5; ++query)
        data.check_hits(found.hits(query), queries, query);
    }
  }
  return most;
}

// The same for a join of the index with itself, and an item. Only the first items' pairs are
// judged.
std::uint64_t check_joins(const Index& index, const Dataset& data,
                          const std::vector<SearchOptions>& joins) {
  const Matrix judged = data.matrix().slice(0, 500);
  std::uint64_t most = 0;
  for (SearchOptions options : joins) {
    SearchOptions exact{.radius = options.radius, .exact = true};
    if (options.k) exact.k = *options.k + 1;
    const Pairs truth = pairs_from(data.items, hits_of(index.search(judged, exact)), options, true);
    for (const double target : targets) {
      options.recall = target;
      INFO("a join:" << describe(options));
      Pairs found;
      const Stats cost = cost_of(index, [&] { found = index.join(options); });
      std::erase_if(found, [&](const Pair& pair) { return data.row_of(pair.left) >= judged.rows; });
      CHECK(recall_of_pairs(found, truth, options) >= target - 0.01);
      if (target == targets[1]) most = std::max(most, cost.distances / data.size());
    }
  }
  return most;
}

void check_promise(const Settings& space, Spread spread) {
  CAPTURE(space, spread);
  const Dataset data = dataset_of(space, {.spread = spread, .count = 3000});
  const Dataset queries = dataset_of(space, {.spread = spread, .count = 500, .seed = 2});
  const TempIndex index = data.index();
  const double near = radius_for(*index, queries.matrix(), 3);
  const std::uint64_t searching =
      check_searches(*index, data, queries, {{.k = 1}, {.k = 10}, {.radius = near}});
  const std::uint64_t joining = check_joins(*index, data, {{.k = 3}, {.radius = near}});
  if (spread != Spread::clustered) return;
  CHECK(searching < data.size() / 5);
  CHECK(joining < data.size() / 5);
  check_searches(*index, data, queries,
                 {{.k = 60}, {.radius = radius_for(*index, queries.matrix(), 60)}});
}

TEST_CASE("recall holds in every family without a scan, for k, radius and join") {
  check_promise(GENERATE(from_range(lsh_spaces())), Spread::clustered);
}

TEST_CASE("recall holds on skewed, sparse, badly scaled, repeated and unrelated items") {
  const Settings space = GENERATE(from_range(lsh_spaces()));
  for (const Spread spread : std::span(spreads).subspan(1)) check_promise(space, spread);
}

TEST_CASE("recall holds for the joins of learned buckets and of a kdtree") {
  for (const Settings& space : std::span(all_spaces()).subspan(lsh_spaces().size())) {
    CAPTURE(space);
    const Dataset data = dataset_of(space, {.count = 5000, .originals = 1000});
    const TempIndex index = data.index();
    const double radius = radius_for(*index, data.matrix(), 10);
    CHECK(check_joins(*index, data, {{.k = 10}, {.radius = radius}}) < data.size() / 5);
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
                   {{.k = 5}, {.radius = radius_for(*index, queries.matrix(), 5)}});
  }
}

TEST_CASE("an expert's tables, hashes and bin width cost no recall") {
  Settings space = GENERATE(from_range(classic_spaces()));
  const auto [tables, hashes, width] = GENERATE(std::tuple(1, 2, 100.0), std::tuple(7, 12, 0.3));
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
  check_searches(*index, data, queries, {{.k = 5}, {.radius = radius}});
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
