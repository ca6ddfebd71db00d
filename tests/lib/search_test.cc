// What holds for every search, whatever its recall.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "tests/support/support.h"

namespace nearstone::test {
namespace {

constexpr std::array metrics{Metric::euclidean, Metric::cosine, Metric::angular, Metric::dot};

void check_distances(const Hits& hits, const Hits& expected) {
  REQUIRE(hits.size() == expected.size());
  for (std::size_t i = 0; i < hits.size(); ++i) {
    REQUIRE(hits[i].distance == Approx(expected[i].distance).epsilon(1e-12).margin(1e-7));
  }
}

TEST_CASE("exact search of lsh agrees with brute force for any metric, type and shape") {
  const auto seed = GENERATE(range(0U, 48U));
  Random random(seed);
  const Metric metric = metrics.at(seed % 4);
  const auto type = static_cast<ValueType>(1 + seed / 4 % 4);
  const std::size_t dimensions = 1 + random() % 140;
  const std::size_t k = 1 + random() % 30;
  // Small whole numbers fit every type, and make ties.
  Floats values((1 + random() % 2600) * dimensions);
  for (float& value : values) value = static_cast<float>(1 + random() % 5);
  const Floats queries = normal_values(9 * dimensions, random);
  CAPTURE(seed, dimensions, k);

  const TempIndex index({values, dimensions}, {.metric = metric, .type = type, .kind = Kind::lsh});
  const auto batch = hits_of(index->search({queries, dimensions}, {.k = k, .exact = true}));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Vector query = Matrix(queries, dimensions).row(i);
    check_distances(batch[i], brute_force(metric, {values, dimensions}, query, k));
    REQUIRE(index->search(query, {.k = k, .exact = true}) == batch[i]);
    // A reported distance, given back as the radius, finds its item.
    Hits within = index->search(query, {.radius = batch[i].back().distance, .exact = true});
    within.resize(std::min(within.size(), k));
    REQUIRE(within == batch[i]);
  }
}

TEST_CASE("an exact batch loses nothing to float32 rounding") {
  const Metric metric = GENERATE(from_range(metrics));
  const float scale = GENERATE(1e-30F, 1.0F, 1e20F);
  Random random(1);
  // Two tight clusters far from each other, and outliers beyond what a point can hold.
  Floats values = normal_values(3000 * 8, random);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = scale * (values[i] + (i / 8 % 2 == 0 ? 3e6F : -1e5F * static_cast<float>(i % 8)));
  }
  values[0] = values[17] = 3e38F;
  values[26] = -3e38F;
  const TempIndex index({values, 8}, {.metric = metric, .kind = Kind::lsh});
  const Matrix queries = Matrix(values, 8).slice(0, 40);
  const auto batch = hits_of(index->search(queries, {.exact = true}));
  for (std::size_t i = 0; i < queries.rows; ++i) {
    REQUIRE(batch[i] == index->search(queries.row(i), {.exact = true}));
  }
}

TEST_CASE("an approximate search returns k distinct items in order, at their exact distances") {
  const Metric metric = GENERATE(from_range(metrics));
  const Floats values = clustered(5000, 24, 1);
  const Floats queries = clustered(100, 24, 2);
  const TempIndex index({values, 24}, {.metric = metric});
  for (const std::size_t k : {1, 7, 300}) {
    const auto batch = hits_of(index->search({queries, 24}, {.k = k, .recall = 0.5}));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      Hits expected = batch[i];
      for (Hit& hit : expected) {
        hit.distance = true_distance(metric, &values[hit.id.number() * 24], &queries[i * 24], 24);
      }
      REQUIRE(batch[i].size() == k);
      check_distances(batch[i], expected);
      REQUIRE(std::ranges::adjacent_find(batch[i], std::greater_equal(), &Hit::distance) ==
              batch[i].end());
      REQUIRE(index->search(Matrix(queries, 24).row(i), {.k = k, .recall = 0.5}) == batch[i]);
    }
  }
}

TEST_CASE("the longest vectors are indexed and found") {
  Random random(1);
  const std::size_t rows = 300;
  const Floats values = normal_values(rows * max_dimensions, random);
  const TempIndex index({values, max_dimensions}, {}, {}, {.memory = 40U << 20});
  for (std::size_t row = 0; row < rows; row += 37) {
    CHECK(index->search(Matrix(values, max_dimensions).row(row), {.k = 1, .probes = 3}) ==
          Hits{{row, 0}});
  }
}

TEST_CASE("search_like leaves the item itself out, but not its copies") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  Floats values = clustered(4000, 8, 1);
  std::copy_n(values.begin(), 8, values.begin() + 8);
  const TempIndex index({values, 8}, {.kind = kind});
  const SearchOptions options{.k = 1, .exact = GENERATE(false, true)};
  CHECK(index->search_like(0, options) == Hits{{1, 0}});
  CHECK(index->search_like(2, options).at(0).distance > 0);
  check_error([&] { (void)index->search_like(4000); }, Errc::not_found, "4000");
}

TEST_CASE("a query far beyond all items, or zero under dot, is answered") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(4000, 4, 1);
  const Floats far(4, 3e38F);
  check_distances(TempIndex({values, 4}, {.kind = kind})->search(far),
                  brute_force(Metric::euclidean, {values, 4}, far, 10));
  CHECK(TempIndex({values, 4}, {.metric = Metric::dot})->search(Floats(4, 0), {.k = 2}) ==
        Hits{{0, 0}, {1, 0}});
}

TEST_CASE("a streamed batch gives the same hits in order") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(4000, 8, 1);
  const TempIndex index({values, 8}, {.kind = kind});
  const Matrix queries = Matrix(values, 8).slice(0, 300);
  const SearchOptions options{.radius = 12};
  CHECK(streamed_hits(*index, queries, options) == hits_of(index->search(queries, options)));
  CHECK(index->stats().queries == 600);
}

TEST_CASE("many threads get the same answers through a cache that is far too small") {
  const Floats values = clustered(24'000, 256, 1);
  const Floats queries = clustered(150, 256, 2);
  TempIndex index({values, 256});
  index.reopen({.memory = 16U << 20, .direct_io = GENERATE(false, true)});
  const SearchOptions options{.k = 100};
  const auto expected = index->search({queries, 256}, options);
  std::vector<std::vector<Hits>> answers(6);
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (auto& answer : answers) {
      threads.emplace_back([&] {
        for (std::size_t i = 0; i < expected.size(); ++i) {
          answer.push_back(index->search(Matrix(queries, 256).row(i), options));
        }
      });
    }
  }
  for (const auto& answer : answers) CHECK(answer == hits_of(expected));
  CHECK(index->stats().pages_read > index->size());  // Pages did give way.
  CHECK(recall_of(expected, index->search({queries, 256}, {.k = 100, .exact = true})) >= 0.94);
}

TEST_CASE("a preloaded index reads nothing more, and a cold one only what a query needs") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const std::size_t dimensions = kind == Kind::lsh ? 16 : 3;
  const Floats values = clustered(20'000, dimensions, 1);
  const Matrix rows(values, dimensions);
  TempIndex index(rows, {.kind = kind});
  const Hits cold = index->search(rows.row(0));
  CHECK(index->stats().bytes_read < index.summary.bytes / 5);
  index.reopen({.preload = true});
  const std::uint64_t preloaded = index->stats().pages_read;
  CHECK(index->search(rows.row(0)) == cold);
  CHECK(index->stats().pages_read == preloaded);
}

TEST_CASE("options that make no sense are refused") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index({{1, {1, 2}}}, {.kind = kind});
  const auto refused = [&](const SearchOptions& options, const std::string& words) {
    check_error([&] { (void)index->search(Floats{1, 2}, options); }, Errc::invalid_argument, words);
  };
  refused({.k = 0}, "k must");
  refused({.radius = -1}, "radius");
  refused({.radius = NAN}, "radius");
  refused({.similarity = 0.5}, "cosine");
  refused({.recall = 95}, "0.95");
  refused({.recall = 0.9, .exact = true}, "give one");
  refused({.probes = 0}, "probes");
  check_error([&] { (void)index->search(Floats{1, 2, 3}); }, Errc::dimension_mismatch, "3 values");
  check_error([&] { Index::open(index.index(), {.memory = 1000}); }, Errc::memory_too_small,
              "16MiB");
}

TEST_CASE("a cancelled search leaves the handle usable") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(4000, 8, 1);
  TempIndex index({values, 8}, {.kind = kind});
  index.reopen({.threads = 1});  // Or other threads might finish before progress is asked.
  const SearchOptions options{.exact = GENERATE(false, true),
                              .progress = [](const Progress&) { return false; }};
  check_error([&] { (void)index->search({values, 8}, options); }, Errc::cancelled);
  CHECK(index->search(Matrix(values, 8).row(5), {.k = 1}) == Hits{{5, 0}});
}

TEST_CASE("in a forked child an inherited handle raises, and all else works") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(4000, 8, 1);
  TempIndex index({values, 8}, {.kind = kind});
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool raised = error_of([&] { (void)index->search(Floats(8, 1)); }).code() == Errc::forked;
    index.reopen();
    const bool builds = TempIndex({values, 8}, {.kind = kind})->size() == 4000;
    std::exit(raised && builds && index->search({values, 8}).size() == 4000 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace
}  // namespace nearstone::test
