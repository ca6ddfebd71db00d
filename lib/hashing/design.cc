#include "lib/hashing/design.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "lib/hashing/hasher.h"
#include "lib/hashing/odds.h"
#include "lib/metric/exact.h"
#include "lib/metric/values.h"

namespace nearstone::hashing {
namespace {

using std::numbers::pi;
using storage::Record;
using Signatures = std::span<const char* const>;

constexpr std::size_t usual_tables = 16;
constexpr std::size_t minhash_sketch_words = 2;
constexpr std::size_t dense_sketch_words = 4;
constexpr std::size_t pstable_refinement_words =
    8;  // Fewer, since each hash takes a whole product.
constexpr double usual_bucket = 24;
constexpr std::size_t usual_head = 96;

// Chambers, Mallows and Stuck (1976). Its characteristic function is exp(-|t|^p).
float draw_stable(double p, Random& random) {
  const double angle = pi * (to_share(random()) - 0.5);
  const double weight = -std::log(to_share(random()));
  const double log_size =
      (std::log(std::cos((1 - p) * angle) / weight) * (1 - p) - std::log(std::cos(angle))) / p;
  return static_cast<float>(std::sin(p * angle) * std::exp(std::min(log_size, 80.0)));
}

// At this width, a bit differs for two in five of the pairs that are fairly near.
double fit_bin_width(const storage::Meta& meta, std::span<const Record> sample) {
  std::vector<double> distances;
  metric::ExactDistance from(meta);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    from.start(meta.value_in(sample[i].bytes()));
    for (std::size_t step = 1; step < sample.size(); step *= 2) {
      const storage::Bytes other = sample[(i + step) % sample.size()].bytes();
      from.to({&other, 1}, &distances.emplace_back());
    }
  }
  std::erase(distances, 0);
  if (distances.empty()) return 1;
  std::ranges::sort(distances);
  const double width = pi * distances[distances.size() / 4] / std::pow(1.4, 1 / exponent_of(meta));
  return std::isnormal(width) ? width : 1;
}

// The mean log2 of how many of the sample share an item's key.
double log_crowd(Signatures sample, std::size_t bits, std::size_t hashes) {
  const std::size_t tables = std::clamp<std::size_t>(bits / storage::max_key_bits, 1, 2);
  double sum = 0;
  std::vector<std::uint32_t> keys(sample.size());
  for (std::size_t table = 0; table < tables; ++table) {
    std::ranges::transform(sample, keys.begin(), [&](const char* signature) {
      return bits_at(signature, table * storage::max_key_bits, hashes);
    });
    std::ranges::sort(keys);
    for (auto first = keys.begin(); first != keys.end();) {
      const auto end = std::upper_bound(first, keys.end(), *first);
      sum += static_cast<double>(end - first) * std::log2(end - first);
      first = end;
    }
  }
  return sum / static_cast<double>(tables * keys.size());
}

// The sample shows how fast buckets shrink with each bit, up to where it runs out of items.
std::size_t fit_key_bits(const storage::Meta& meta, Signatures all, std::size_t bits) {
  const auto sketch_of = [&](const char* one) {
    return storage::Bytes(one, 8 * meta.tables.sketch_words);
  };
  std::vector<const char*> sample(all.begin(), all.end());
  std::ranges::sort(sample, {}, sketch_of);
  sample.erase(
      std::unique(sample.begin(), sample.end(),
                  [&](const char* a, const char* b) { return sketch_of(a) == sketch_of(b); }),
      sample.end());
  const std::size_t most = std::min(bits, storage::max_key_bits);
  if (sample.size() < 64) return std::min<std::size_t>(most, 8);

  double before = std::log2(sample.size());
  for (std::size_t hashes = 2; hashes <= most; hashes += 2) {
    const double now = log_crowd(sample, bits, hashes);
    if (now <= 3) {
      const double excess = now + std::log2(static_cast<double>(meta.count) /
                                            static_cast<double>(all.size()) / usual_bucket);
      const double wanted = static_cast<double>(hashes) + excess / ((before - now) / 2);
      return std::lround(std::clamp(wanted, 1.0, static_cast<double>(most)));
    }
    before = now;
  }
  return most;
}

// Reading every item beats picking out half of them, and for documents, which a scan compares with
// many queries at once, even an eighth.
std::uint32_t fit_common_limit(const storage::Meta& meta, Signatures sample) {
  const std::size_t words = meta.tables.sketch_words;
  std::vector<std::uint32_t> differences;
  differences.reserve(sample.size() / 2);
  for (std::size_t i = 0; i < sample.size() / 2; ++i) {
    differences.push_back(
        simd::kernels().count_bits(sample[i], sample[i + sample.size() / 2], 8 * words).different);
  }
  std::erase(differences, 0);
  std::ranges::sort(differences);
  return differences.empty()
             ? 32 * words
             : differences[differences.size() / (is_document(meta.value_type) ? 8 : 2)];
}

}  // namespace

std::size_t function_memory(Family family, std::size_t dimensions, std::size_t tables) {
  const std::size_t hashes = std::max(64 * (dense_sketch_words + pstable_refinement_words),
                                      tables * storage::max_key_bits);
  return family == Family::pstable ? 4 * hashes * (dimensions + 1) * sizeof(float) : 0;
}

void draw_functions(storage::Meta& meta, std::span<const Record> sample) {
  storage::Tables& tables = meta.tables;
  Random random(~meta.seed);
  if (meta.family == Family::bits) {
    tables.numbers.resize(meta.dimensions);
    draw_order(tables.numbers, random);
    tables.numbers.resize(std::min(meta.dimensions, max_signature_bits));
    tables.sketch_words = std::min((meta.dimensions + 63) / 64, storage::max_sketch_words);
    return;
  }
  const bool is_minhash = meta.family == Family::minhash;
  if (tables.count == 0) tables.count = usual_tables;
  if (tables.hashes == 0)
    tables.hashes = is_minhash ? storage::max_key_minima : storage::max_key_bits;
  tables.sketch_words = is_minhash ? minhash_sketch_words : dense_sketch_words;
  if (!is_minhash)
    tables.refinement_words =
        meta.family == Family::pstable ? pstable_refinement_words : storage::max_refinement_words;
  const std::size_t hashes = tables.functions();
  if (is_minhash) {
    tables.numbers.resize(storage::round_up(hashes, simd::minima_group));
    for (std::uint32_t& multiplier : tables.numbers) multiplier = random() | 1;
  } else if (meta.family == Family::hyperplane) {
    tables.signs = draw_signs(
        storage::round_up(hashes, meta.padded_dimensions) * storage::hyperplane_rounds, random);
    // Planes through 0 mostly miss directions that lie close together. But from any other point the
    // angle between two items has only a bound, so they move only where that is worth it.
    const bool is_close =
        std::inner_product(meta.origin.begin(), meta.origin.end(), meta.origin.begin(), 0.0) > 0.25;
    tables.centre = is_close ? meta.origin : std::vector<double>(meta.dimensions);
  } else {
    if (tables.bin_width == 0) tables.bin_width = fit_bin_width(meta, sample);
    const auto planes = std::make_shared<std::vector<float>>();
    tables.planes = planes;
    for (std::size_t i = 0; i < hashes; ++i) {
      for (std::size_t d = 0; d < meta.dimensions; ++d)
        planes->push_back(draw_stable(exponent_of(meta), random));
      planes->push_back(static_cast<float>(2 * to_share(random())));
    }
  }
}

void fit_tables(storage::Meta& meta, const storage::Tables& given, Signatures sample) {
  storage::Tables& tables = meta.tables;
  tables.common_limit = fit_common_limit(meta, sample);
  tables.heads = (meta.count + usual_head - 1) / usual_head;
  if (meta.family == Family::minhash) return;
  const std::size_t bits =
      meta.family == Family::bits ? tables.numbers.size() : 64 * tables.sketch_words;
  if (given.hashes == 0) tables.hashes = fit_key_bits(meta, sample, bits);
  if (meta.family == Family::bits) {
    // No dimension serves two tables, which is what lets them rule out a small radius for certain.
    const std::size_t spare = given.hashes == 0 ? tables.hashes / 2 : 0;
    if (given.count == 0) tables.count = std::min((bits + spare) / tables.hashes, usual_tables);
    tables.hashes = std::min(tables.hashes, bits / tables.count);
  }
  tables.heads = std::min(tables.heads, std::uint64_t{1} << tables.hashes);
}

}  // namespace nearstone::hashing
