// XXH3, whose output is frozen and the same on every platform, as stored hashes need.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace nearstone::storage {

static_assert(XXH_VERSION_NUMBER >= 800);

inline std::uint64_t hash_of(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

// The seed keeps a number apart from the string that has the same bytes.
inline std::uint64_t hash_of(std::uint64_t number, std::uint64_t seed = 1) {
  return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

}  // namespace nearstone::storage
