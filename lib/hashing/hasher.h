// The hash functions of the classic families, which give a value its signature.
//
// Under hyperplane, pstable and bits each hash is one bit, and the signature is a string of them:
//   hyperplane  the sign of a coordinate after a random rotation about a centre (Charikar, 2002);
//   pstable     whether a projection's bin is odd (Datar et al., 2004), so that either neighbouring
//               bin is one flip away;
//   bits        one dimension of the value, none twice (Norouzi et al., 2012).
// Its start is the sketch, and what follows refines that. Each table takes its own run of it as
// the key.
//
// Under minhash (Broder, 1997) the sketch has one bit of each minimum, and is followed by the keys:
// 32 bits of one minimum and 8 of each further one, so that a prefix stands for fewer hashes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/sets/hashed_set.h"
#include "storage/meta.h"

namespace nearstone::hashing {

inline constexpr std::size_t max_signature_bits = storage::max_tables * storage::max_key_bits;
using Signature = std::array<std::uint64_t, storage::max_sketch_words + storage::max_tables>;

// The words of it that are in use.
std::size_t signature_words(const storage::Meta& meta);

// `count` bits of a signature, at most 32.
inline std::uint32_t bits_at(const void* signature, std::size_t first, std::size_t count) {
  const auto word = [&](std::size_t bit) {
    return storage::load<std::uint64_t>(signature, bit / 64);
  };
  const std::uint64_t run = word(first) >> first % 64 | word(first + count - 1)
                                                            << 1 << (63 - first % 64);
  return run & ((std::uint64_t{1} << count) - 1);
}

// An odd multiplier merges no two numbers, and this one spreads near ones evenly.
constexpr std::uint32_t spread(std::uint32_t number) { return number * 0x9E3779B1U; }
constexpr std::uint64_t key_of_bits(std::uint32_t bits) {
  return std::uint64_t{spread(bits)} << 32;
}
inline std::uint64_t key_of(const storage::Meta& meta, const void* signature, std::size_t table) {
  const storage::Tables& tables = meta.tables;
  if (meta.family == Family::minhash)
    return storage::load<std::uint64_t>(signature, tables.sketch_words + table);
  return key_of_bits(bits_at(signature, table * tables.hashes, tables.hashes));
}

// The bits of a minhash key that its first `hashes` minima leave open.
constexpr std::uint64_t open_bits(std::size_t hashes) {
  return (std::uint64_t{1} << (40 - 8 * hashes)) - 1;
}

class Hasher {
 public:
  explicit Hasher(const storage::Meta& meta);

  // Of a checked vector, of bits, or of a hashed set.
  const Signature& sign(Vector value);
  // Under hyperplane and pstable, how far each bit of that was from flipping. Else empty.
  [[nodiscard]] std::span<const float> margins() const { return margins_; }

  // Under hyperplane, how far its direction lay from the centre.
  [[nodiscard]] double reach() const { return reach_; }

 private:
  void sign_by_hyperplanes(Vector value);
  void sign_by_bins(Vector value);
  void sign_by_minima(Vector value);
  template <class BitOf>
  void set_bits(std::size_t count, BitOf bit_of);

  const storage::Meta* meta_;
  Signature signature_{};
  std::vector<float> margins_;
  double reach_ = 1;
  std::vector<double> wide_;
  std::vector<std::uint32_t> minima_;
  sets::SetMaker maker_;
};

}  // namespace nearstone::hashing
