// Sorts by numbers that settle most comparisons, several times faster than std::sort does.
#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

namespace nearstone::storage {

// A key that orders as the number does, with -0 before 0.
inline std::uint64_t ordered_bits(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return bits ^ (-(bits >> 63) | std::uint64_t{1} << 63);
}

// Makes keys whose top bits tell most, of numbers that may all be small or alike.
template <class NumberOf>
auto spread_out(std::size_t count, NumberOf number_of) {
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t most = 0;
  for (std::size_t i = 0; i < count; ++i) {
    least = std::min(least, number_of(i));
    most = std::max(most, number_of(i));
  }
  const int spare = std::countl_zero((most - least) | 1);
  return [=](std::size_t i) { return (number_of(i) - least) << spare; };
}

// Writes the places of the keys in sorted order. Each key gives up its lower bits to its place, and
// `sort` gets those distinct numbers. `is_before` compares two places in full, and never
// contradicts their keys.
template <class Number, class KeyOf, class Sort, class Compare>
void find_order(std::span<Number> order, KeyOf key_of, Sort sort, Compare is_before) {
  const auto place_bits = static_cast<Number>(std::bit_ceil(order.size()) - 1);
  for (std::size_t i = 0; i < order.size(); ++i) {
    order[i] = (key_of(i) >> (64 - 8 * sizeof(Number)) & ~place_bits) | i;
  }
  sort(order);
  for (auto first = order.begin(); first != order.end();) {
    auto end = first + 1;
    const Number last = *first | place_bits;
    for (*first &= place_bits; end != order.end() && *end <= last;) *end++ &= place_bits;
    if (!std::is_sorted(first, end, is_before)) std::sort(first, end, is_before);
    first = end;
  }
}

// Each call asks the kernel for a seed, so this is for hundreds of numbers or more.
inline void sort_many(std::span<std::uint64_t> numbers) {
  thread_local const hwy::Sorter sorter;
  sorter(numbers.data(), numbers.size(), hwy::SortAscending());
}

}  // namespace nearstone::storage
