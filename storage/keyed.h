// Sorts numbers with a payload, several times faster than std::sort does.
#pragma once

#include <hwy/base.h>
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <span>

namespace nearstone::storage {

using Keyed = hwy::K64V64;

// A key that orders as the number does.
inline std::uint64_t ordered_bits(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return bits ^ (number < 0 ? ~std::uint64_t{0} : std::uint64_t{1} << 63);
}

// By key, and where keys are equal by `is_before` on the values.
template <class Compare>
void sort_keyed(std::span<Keyed> all, Compare is_before) {
  thread_local const hwy::Sorter sorter;
  sorter(all.data(), all.size(), hwy::SortAscending());
  const auto tied = [](const Keyed& a, const Keyed& b) { return a.key == b.key; };
  for (auto first = all.begin();
       (first = std::adjacent_find(first, all.end(), tied)) != all.end();) {
    const auto end =
        std::find_if(first, all.end(), [&](const Keyed& other) { return !tied(*first, other); });
    std::sort(first, end,
              [&](const Keyed& a, const Keyed& b) { return is_before(a.value, b.value); });
    first = end;
  }
}

}  // namespace nearstone::storage
