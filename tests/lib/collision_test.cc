// Each family's hashes differ as often as its formula says, and as the planner expects.
#include <cmath>
#include <numbers>

#include "lib/hashing/design.h"
#include "lib/hashing/hasher.h"
#include "lib/hashing/odds.h"
#include "lib/lsh/space.h"
#include "lib/write/settings.h"
#include "tests/support/spaces.h"

namespace nearstone::test {
namespace {

using std::numbers::pi;

constexpr int draws = 100;

storage::Meta drawn_meta(Settings space, std::uint64_t seed) {
  space.seed = seed;
  storage::Meta meta = write::meta_of(write::complete(space, std::nullopt));
  if (meta.family == Family::hyperplane) lsh::train_space(meta, {});
  hashing::draw_functions(meta, {});
  return meta;
}

hashing::Signature signature_of(const storage::Meta& meta, Vector value) {
  sets::SetMaker maker(meta.metric, meta.shingle);
  if (is_document(value.type)) {
    const storage::Bytes set = maker.make(value);
    value = {set.data(), value.type, set.size()};
  }
  return hashing::Hasher(meta).sign(value);
}

// The mean of `share` for the two items' signatures, over many draws of the functions.
template <class Share>
double mean_over_draws(const Dataset& pair, Share share) {
  double sum = 0;
  for (int seed = 0; seed < draws; ++seed) {
    const storage::Meta meta = drawn_meta(pair.settings, seed);
    sum += share(meta, signature_of(meta, pair[0]), signature_of(meta, pair[1]));
  }
  return sum / draws;
}

// Within four standard errors.
Approx about(double chance, double trials) {
  return Approx(chance).margin(4 * std::sqrt(chance * (1 - chance) / trials) + 1e-9);
}

// Of the first `bits` of the signature.
void check_flips(const Dataset& pair, double chance, std::size_t bits) {
  CAPTURE(pair.settings, pair.distance(0, pair, 1));
  const double measured =
      mean_over_draws(pair, [&](const auto& /*meta*/, const auto& a, const auto& b) {
        double flips = 0;
        for (std::size_t i = 0; i < bits; ++i) flips += (a[i / 64] ^ b[i / 64]) >> i % 64 & 1;
        return flips / static_cast<double>(bits);
      });
  CHECK(measured == about(chance, static_cast<double>(draws * bits)));
  const storage::Meta meta = drawn_meta(pair.settings, 0);
  const hashing::Odds odds(meta);
  const double expected = odds.flip(odds.level_of(pair.distance(0, pair, 1)));
  CHECK(expected >= chance - 1e-3);
  CHECK(expected <= chance + 0.01);
}

TEST_CASE("a hyperplane parts two vectors with the chance angle / pi") {
  const std::size_t dimensions = GENERATE(2, 24, 100);
  // An axis is the hardest input for a rotation that is made of Hadamard transforms.
  Doubles axis(dimensions);
  axis[0] = 3;
  for (const double angle : {0.0, 0.05, 0.5, 1.2, 2.5}) {
    Doubles turned(dimensions);
    turned.front() = std::cos(angle);
    turned.back() = std::sin(angle);
    const Metric metric = angle < 1 ? Metric::cosine : Metric::angular;
    check_flips({{.dimensions = dimensions,
                  .metric = metric,
                  .type = ValueType::float32,
                  .family = Family::hyperplane},
                 {{1, axis}, {2, turned}}},
                angle / pi, 512);
  }
}

// A projection moves by `bins` times a variable whose characteristic function is exp(-|t|^p). The
// chance that it crosses an odd number of borders is a triangular wave of that move, whose Fourier
// series gives this mean.
double chance_of_odd_bins(double p, double bins) {
  double sum = 0;
  for (int k = 1; k < 20'000; k += 2) sum += std::exp(-std::pow(pi * k * bins, p)) / k / k;
  return 0.5 - 4 / (pi * pi) * sum;
}

TEST_CASE("the bins of a p-stable projection differ as its characteristic function says") {
  const Measure measure =
      GENERATE(Measure{Metric::euclidean}, Measure{Metric::manhattan},
               Measure{Metric::minkowski, 0.5}, Measure{Metric::minkowski, 1.5});
  const double p = measure.p.value_or(measure.metric == Metric::euclidean ? 2 : 1);
  const Items items{{1, {0, 0, 7, 1}}, {2, {1, -2, 7, 1.5}}};
  for (const double bins : {0.004, 0.05, 0.2, 1.0}) {
    check_flips({{.dimensions = 4,
                  .metric = measure.metric,
                  .p = measure.p,
                  .type = ValueType::float32,
                  .family = Family::pstable,
                  .bin_width = true_distance(measure, items[0].vector, items[1].vector) / bins},
                 items},
                chance_of_odd_bins(p, bins), 512);
  }
}

TEST_CASE("a sampled bit differs with the chance distance / dimensions") {
  const std::size_t dimensions = GENERATE(64, 250, 3000);
  for (const std::size_t distance : {dimensions / 50, dimensions / 4}) {
    Items items{{1, Doubles(dimensions, 1)}, {2, Doubles(dimensions, 1)}};
    // In one run, which a fixed sample would hit always or never.
    std::fill_n(items[1].vector.rbegin(), distance, 0);
    check_flips(
        {{.dimensions = dimensions, .metric = Metric::hamming, .type = ValueType::bits}, items},
        static_cast<double>(distance) / static_cast<double>(dimensions), 32);
  }
}

TEST_CASE("minima agree with the chance of the Jaccard similarity, each by itself") {
  const Settings space = GENERATE(from_range(classic_spaces()));
  if (space.metric < Metric::jaccard) return;
  for (const Spread spread : {Spread::skewed, Spread::sparse, Spread::badly_scaled}) {
    const Dataset pair =
        dataset_of(space, {.spread = spread, .count = 2, .originals = 1, .seed = 3});
    const double similarity = 1 - pair.distance(0, pair, 1);
    CAPTURE(space, spread, similarity);
    check_flips(pair, (1 - similarity) / 2, 128);
    for (const std::size_t hashes : {1, 3, 5}) {
      const double measured =
          mean_over_draws(pair, [&](const auto& meta, const auto& a, const auto& b) {
            double alike = 0;
            for (std::size_t table = 0; table < meta.tables.count; ++table) {
              const std::uint64_t apart =
                  hashing::key_of(meta, a.data(), table) ^ hashing::key_of(meta, b.data(), table);
              alike += apart <= hashing::open_bits(hashes) ? 1 : 0;
            }
            return alike / static_cast<double>(meta.tables.count);
          });
      CHECK(measured == about(std::pow(similarity, hashes), 16 * draws));
    }
  }
}

}  // namespace
}  // namespace nearstone::test
