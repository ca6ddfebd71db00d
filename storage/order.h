// Sorts by numbers that settle most comparisons, several times faster than std::sort does.
#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

namespace nearstone::storage {

// A key that orders as the number does.
inline std::uint64_t ordered_bits(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return bits ^ (number < 0 ? ~std::uint64_t{0} : std::uint64_t{1} << 63);
}

// Replaces the keys by their places in sorted order. `is_before` compares two places in full, and
// never contradicts their keys.
template <class Compare>
void find_order(std::span<std::uint64_t> keys, Compare is_before) {
  if (keys.empty()) return;
  // Each key gives up its least telling bits to its place.
  const auto [least, most] = std::ranges::minmax(keys);
  const int spare = std::countl_zero((most - least) | 1);
  const std::uint64_t place_bits = std::bit_ceil(keys.size()) - 1;
  for (std::size_t i = 0; i < keys.size(); ++i)
    keys[i] = ((keys[i] - least) << spare & ~place_bits) | i;
  thread_local const hwy::Sorter sorter;
  sorter(keys.data(), keys.size(), hwy::SortAscending());
  for (auto first = keys.begin(), end = first; first != keys.end(); first = end) {
    for (const std::uint64_t last = *first | place_bits; end != keys.end() && *end <= last;)
      *end++ &= place_bits;
    if (end - first > 1) std::sort(first, end, is_before);
  }
}

}  // namespace nearstone::storage
