// The recall promise of lsh, on queries that the index has not seen.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/support.h"

namespace nearstone::test {
namespace {

constexpr std::size_t query_count = 1000;

// The last rows serve as queries. The recall must be reached without looking at most items.
void check_promise(const Floats& values, std::size_t dimensions, Settings settings = {},
                   const BuildOptions& options = {}) {
  settings.kind = Kind::lsh;
  const Matrix all(values, dimensions);
  const Matrix queries = all.slice(all.rows - query_count, query_count);
  const TempIndex index(all.slice(0, all.rows - query_count), settings, {}, options);
  for (const std::size_t k : {1, 10, 40, 100, 500}) {
    const Matrix some = queries.slice(0, std::min(query_count, 30'000 / k));
    const auto truth = index->search(some, {.k = k, .exact = true});
    for (const double recall : {0.8, 0.95, 0.99}) {
      CAPTURE(dimensions, name_of(index->info().metric), k, recall);
      const std::uint64_t before = index->stats().distances;
      CHECK(recall_of(index->search(some, {.k = k, .recall = recall}), truth) >= recall - 0.01);
      if (k < index->size() / 8)
        CHECK((index->stats().distances - before) / some.rows < index->size() / 4);
    }
  }
}

TEST_CASE("recall holds for every metric") {
  check_promise(
      clustered(16'000, 48, 1), 48,
      {.metric = GENERATE(Metric::euclidean, Metric::cosine, Metric::angular, Metric::dot)});
}

TEST_CASE("recall holds for few and for many dimensions") {
  const std::size_t dimensions = GENERATE(1, 2, 5, 100, 300);
  check_promise(clustered(12'000, dimensions, 1), dimensions);
}

TEST_CASE("recall holds for an index just large enough to be approximate") {
  Random random(GENERATE(1, 2, 3));
  const Floats latent = normal_values(3700 * 8, random);
  const Floats embedding = normal_values(64 * 8, random);
  Floats values;
  for (std::size_t i = 0; i < 3700 * 64; ++i) {
    const float* point = &latent[i / 64 * 8];
    values.push_back(std::inner_product(point, point + 8, &embedding[i % 64 * 8], 0.0F));
  }
  check_promise(values, 64);
}

TEST_CASE("recall holds for every stored type") {
  Floats values = clustered(12'000, 32, 1);
  for (float& value : values) value = std::round(std::clamp(64 + 2 * value, 0.0F, 127.0F));
  check_promise(values, 32,
                {.type = GENERATE(ValueType::float16, ValueType::uint8, ValueType::int8)});
}

TEST_CASE("recall holds for data without any structure") {
  Random random(1);
  check_promise(normal_values(12'000 * 64, random), 64,
                {.metric = GENERATE(Metric::euclidean, Metric::dot)});
}

TEST_CASE("recall holds whatever the offset and the spread") {
  const auto [offset, spread] =
      GENERATE(std::pair(1e6F, 1.0F), std::pair(0.0F, 1e-30F), std::pair(-1e36F, 1e33F));
  Floats values = clustered(10'000, 16, 1);
  for (float& value : values) value = offset + spread * value;
  check_promise(values, 16, {.metric = GENERATE(Metric::euclidean, Metric::cosine)});
}

TEST_CASE("recall holds among far outliers") {
  Floats values = clustered(12'000, 16, 1);
  for (std::size_t i = 0; i < 20; ++i)
    values[i * 7919] = std::pow(-10.0F, static_cast<float>(4 + i));
  check_promise(values, 16);
}

TEST_CASE("recall holds under dot for items of very different lengths") {
  Floats values = clustered(12'000, 32, 1);
  Random random(1);
  for (std::size_t row = 0; row < 12'000; ++row) {
    const auto length = static_cast<float>(std::exp(normal(random)));
    for (float& value : std::span(values).subspan(row * 32, 32)) value *= length;
  }
  check_promise(values, 32, {.metric = Metric::dot});
}

TEST_CASE("recall holds for new queries when every item has copies") {
  const Floats distinct = clustered(4000, 24, 1);
  Floats values;
  for (int copy = 0; copy < 3; ++copy)
    values.insert(values.end(), distinct.begin(), distinct.end());
  const Floats queries = clustered(query_count, 24, 2);
  values.insert(values.end(), queries.begin(), queries.end());
  check_promise(values, 24);
}

TEST_CASE("recall holds for an index built on disk, with a router of several levels") {
  check_promise(clustered(200'000, 16, 1), 16, {}, {.memory = 16U << 20});
}

TEST_CASE("recall holds for small and for large radii") {
  const Floats values = clustered(16'000, 32, 1);
  const Floats queries = clustered(400, 32, 2);
  const Metric metric = GENERATE(Metric::euclidean, Metric::cosine, Metric::dot);
  const TempIndex index({values, 32}, {.metric = metric});
  const Results nearest = index->search({queries, 32}, {.k = 3000, .exact = true});
  Doubles distances(nearest.distances.begin(), nearest.distances.end());
  std::ranges::sort(distances);
  // From half a hit a query to 2,000.
  for (const std::size_t rank : {200, 8000, 80'000, 800'000}) {
    const double radius = distances[rank];
    const auto truth = index->search({queries, 32}, {.radius = radius, .exact = true});
    for (const double recall : {0.8, 0.99}) {
      CAPTURE(name_of(metric), rank, recall);
      CHECK(recall_of(index->search({queries, 32}, {.radius = radius, .recall = recall}), truth) >=
            recall - 0.01);
    }
  }
}

TEST_CASE("a recall of 1 is exact") {
  const Floats values = clustered(5000, 32, 1);
  const Floats queries = clustered(200, 32, 2);
  const TempIndex index({values, 32});
  CHECK(hits_of(index->search({queries, 32}, {.recall = 1})) ==
        hits_of(index->search({queries, 32}, {.exact = true})));
}

TEST_CASE("calibrating on queries of another kind makes recall hold for those") {
  const Floats values = clustered(16'000, 48, 1);
  TempIndex index({values, 48});
  Random random(1);
  Floats strangers = normal_values(2000 * 48, random);
  for (float& value : strangers) value *= 3;
  const Matrix queries(strangers, 48);
  const auto measure = [&] {
    return index->recall(queries.slice(1000, 1000), {.targets = {0.9}}).at(0).recall;
  };
  const double before = measure();
  calibrate(index.index(), queries.slice(0, 1000));
  CHECK(measure() == before);  // An open handle keeps its generation.
  index.reopen();
  CHECK(measure() != before);
  CHECK(measure() >= 0.89);
  check_error([&] { calibrate(index.index(), queries.slice(0, 99)); }, Errc::invalid_argument,
              "100");
}

TEST_CASE("the measured recall is that of the searches") {
  const Floats values = clustered(8000, 32, 1);
  const Floats queries = clustered(300, 32, 2);
  const TempIndex index({values, 32});
  const double recall = recall_of(index->search({queries, 32}, {.recall = 0.7}),
                                  index->search({queries, 32}, {.exact = true}));
  CHECK(recall < 0.95);
  CHECK(index->recall(Matrix(queries, 32), {.targets = {0.7}}).at(0).recall == Approx(recall));
  CHECK(index->recall({}, {.targets = {0.7}}).at(0).recall == Approx(recall).margin(0.05));
}

}  // namespace
}  // namespace nearstone::test
