#include "lib/hashing/hasher.h"

#include <algorithm>
#include <cmath>

#include "lib/hashing/darts.h"
#include "lib/metric/bits.h"
#include "lib/metric/values.h"
#include "lib/simd/kernels.h"

namespace nearstone::hashing {
namespace {

// Of the families whose hashes are bits.
std::size_t signature_bits(const storage::Meta& meta) {
  const storage::Tables& tables = meta.tables;
  if (meta.family == Family::bits) return std::min(tables.numbers.size(), max_signature_bits);
  return tables.functions();
}

}  // namespace

std::size_t signature_words(const storage::Meta& meta) {
  if (meta.family == Family::minhash) return meta.tables.sketch_words + meta.tables.count;
  return (signature_bits(meta) + 63) / 64;
}

Hasher::Hasher(const storage::Meta& meta) : meta_(&meta), maker_(meta.metric, meta.shingle) {
  if (meta.family == Family::minhash) minima_.resize(meta.tables.numbers.size());
  if (meta.family == Family::pstable) margins_.resize(signature_bits(meta));
  if (meta.family == Family::hyperplane)
    margins_.resize(storage::round_up(signature_bits(meta), meta.padded_dimensions));
}

template <class BitOf>
void Hasher::set_bits(std::size_t count, BitOf bit_of) {
  for (std::size_t first = 0; first < count; first += 64) {
    std::uint64_t word = 0;
    for (std::size_t i = std::min(count, first + 64); i-- > first;) word = 2 * word + bit_of(i);
    signature_[first / 64] = word;
  }
}

const Signature& Hasher::sign(Vector value) {
  switch (meta_->family) {
    case Family::hyperplane: sign_by_hyperplanes(value); break;
    case Family::pstable: sign_by_bins(value); break;
    case Family::bits:
      set_bits(signature_bits(*meta_), [&, places = meta_->tables.numbers.data()](std::size_t i) {
        return metric::bit_at(value.data, places[i]);
      });
      break;
    default: sign_by_minima(value);
  }
  return signature_;
}

void Hasher::sign_by_hyperplanes(Vector value) {
  const simd::Kernels& kernels = simd::kernels();
  const simd::ValueKernels& of_type = kernels.of(value.type);
  const std::size_t padded = meta_->padded_dimensions;
  constexpr std::size_t rounds = storage::hyperplane_rounds;
  std::fill_n(margins_.begin(), padded, 0.0F);
  reach_ = std::sqrt(
      of_type.to_point(value.data, value.dimensions,
                       1 / std::sqrt(of_type.squared_length(value.data, value.dimensions)),
                       meta_->tables.centre.data(), 1, margins_.data()));
  for (std::size_t first = margins_.size(); first > 0;) {
    first -= padded;
    if (first > 0) std::copy_n(margins_.begin(), padded, &margins_[first]);
    kernels.rotate(&margins_[first], padded, &meta_->tables.signs[first * rounds], rounds);
  }
  set_bits(signature_bits(*meta_), [&](std::size_t i) { return std::uint64_t{margins_[i] < 0}; });
  for (float& margin : margins_) margin = std::abs(margin);
}

void Hasher::sign_by_bins(Vector value) {
  metric::widen(value, wide_);
  const auto products = simd::kernels().of(ValueType::float32).products;
  const std::size_t dimensions = value.dimensions;
  set_bits(margins_.size(), [&, per_bin = 1 / meta_->tables.bin_width](std::size_t i) {
    const float* plane = &(*meta_->tables.planes)[i * (dimensions + 1)];
    const double bins = products(wide_.data(), plane, dimensions).with_query * per_bin;
    // Beyond this, a float64 cannot tell the bins apart.
    const double place = std::abs(bins) < 0x1p52 ? bins + plane[dimensions] : 0;
    const auto bin = static_cast<std::int64_t>(std::floor(place));
    margins_[i] = static_cast<float>(0.5 - std::abs(place - static_cast<double>(bin) - 0.5));
    return static_cast<std::uint64_t>(bin & 1);
  });
}

void Hasher::sign_by_minima(Vector value) {
  const storage::Tables& tables = meta_->tables;
  const sets::HashedSet set(is_document(value.type) ? value.bytes() : maker_.make(value),
                            meta_->metric);
  if (set.is_weighted()) {
    throw_darts(set, tables.numbers[0], minima_);
  } else {
    for (std::size_t first = 0; first < minima_.size(); first += simd::minima_group)
      simd::kernels().min_hashes(set.hashes(), set.size(), &tables.numbers[first], &minima_[first]);
  }
  // The low bits of a token's products are alike, and the high bits of a minimum are zeros.
  for (std::uint32_t& minimum : minima_) minimum = spread(minimum);
  set_bits(64 * tables.sketch_words, [&](std::size_t i) { return minima_[i] >> 23 & 1; });
  for (std::size_t table = 0; table < tables.count; ++table) {
    const std::uint32_t* minima = &minima_[table * tables.hashes];
    std::uint64_t key = std::uint64_t{minima[0]} << 32;
    for (std::size_t i = 1; i < tables.hashes; ++i) key |= minima[i] >> 24 << (32 - 8 * i);
    signature_[tables.sketch_words + table] = key;
  }
}

}  // namespace nearstone::hashing
