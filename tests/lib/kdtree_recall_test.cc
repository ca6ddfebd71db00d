// The recall promise of a kdtree, on queries that it has not seen.
#include "tests/support/judge.h"

namespace nearstone::test {
namespace {

TEST_CASE("a kdtree of many dimensions reaches the recall asked for, with less work") {
  const auto [dimensions, metric] =
      GENERATE(std::pair(16U, Metric::euclidean), std::pair(24U, Metric::cosine),
               std::pair(32U, Metric::manhattan), std::pair(50U, Metric::euclidean));
  const Floats values = clustered(20'000, dimensions, 1);
  const Floats fresh = clustered(600, dimensions, 2);
  const Matrix queries(fresh, dimensions);
  TempIndex index({values, dimensions}, {.metric = metric, .kind = Kind::kdtree});
  for (const std::size_t k : {1, 10, 100}) {
    const Results truth = index->search(queries, {.k = k});
    for (const double recall : {0.8, 0.95, 0.99}) {
      CAPTURE(dimensions, metric, k, recall);
      const Results found = index->search(queries, {.k = k, .recall = recall});
      CHECK(found.offsets.back() == k * queries.rows);
      CHECK(recall_of(found, truth) >= recall - 0.01);
    }
  }
  const auto cold_pages = [&](const SearchOptions& options) {
    std::uint64_t pages = 0;
    for (std::size_t i = 0; i < 8; ++i) {
      index.reopen();
      (void)index->search(queries.row(i), options);
      pages += index->stats().pages_read;
    }
    return pages;
  };
  CHECK(cold_pages({.recall = 0.9}) < cold_pages({}) * 2 / 3);
}

TEST_CASE("an approximate answer of a kdtree is a part of the complete one, in a batch too") {
  const Floats values = clustered(8000, 20, 1);
  const Floats fresh = clustered(20, 20, 2);
  const Matrix queries(fresh, 20);
  const TempIndex index({values, 20}, {.kind = Kind::kdtree});
  const Results batch = index->search(queries, {.recall = 0.5});
  for (std::size_t i = 0; i < queries.rows; ++i) {
    const Hits hits = index->search(queries.row(i), {.recall = 0.5});
    CHECK(hits.size() == default_k);
    CHECK(hits == batch.hits(i));
    CHECK(std::ranges::includes(index->search(queries.row(i), {.k = 8000}), hits, comes_before));
  }
}

TEST_CASE("a kdtree is exact without a recall, and for a radius, a large k or few dimensions") {
  const auto is_exact = [](const TempIndex& index, const SearchOptions& options) {
    const std::size_t dimensions = index->info().dimensions;
    const Floats queries = clustered(100, dimensions, 2);
    return hits_of(index->search({queries, dimensions}, options)) ==
           hits_of(index->search({queries, dimensions},
                                 {.k = options.k, .radius = options.radius, .exact = true}));
  };
  const TempIndex many({clustered(8000, 20, 1), 20}, {.kind = Kind::kdtree});
  CHECK_FALSE(is_exact(many, {.recall = 0.5}));
  CHECK(is_exact(many, {}));
  CHECK(is_exact(many, {.recall = 1}));
  CHECK(is_exact(many, {.radius = 15, .recall = 0.5}));
  CHECK(is_exact(many, {.k = 101, .recall = 0.5}));
  CHECK(is_exact(TempIndex({clustered(8000, 2, 1), 2}), {.recall = 0.5}));
}

TEST_CASE("the recall of a kdtree can be measured, and calibrated for other queries") {
  TempIndex index({clustered(10'000, 24, 1), 24}, {.kind = Kind::kdtree});
  CHECK(index->recall({}, {.targets = {0.8}}).at(0).recall == Approx(0.85).margin(0.07));
  Random random(1);
  const Floats strangers = normal_values(1000 * 24, random);
  const Matrix queries(strangers, 24);
  calibrate(index.index(), queries.slice(0, 500));
  index.reopen();
  const Matrix unseen = queries.slice(500, 500);
  const double recall = recall_of(index->search(unseen, {.recall = 0.9}), index->search(unseen));
  CHECK(recall >= 0.89);
  CHECK(index->recall(unseen, {.targets = {0.9}}).at(0).recall == Approx(recall));
}

}  // namespace
}  // namespace nearstone::test
