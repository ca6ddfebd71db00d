// Seeded draws that come out the same with every standard library.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace nearstone {

// Its output is fixed by the standard, unlike that of the standard distributions.
using Random = std::mt19937_64;

// Above 0 and below 1, from 64 random bits.
inline double to_share(std::uint64_t bits) {
  return (static_cast<double>(static_cast<std::int64_t>(bits >> 12)) + 0.5) * 0x1p-52;
}

inline std::vector<std::int8_t> draw_signs(std::size_t count, Random& random) {
  std::vector<std::int8_t> signs(count);
  for (std::int8_t& sign : signs) sign = random() % 2 == 0 ? 1 : -1;
  return signs;
}

// Fills `numbers` with 0, 1, 2, ... in a random order.
template <class Range>
void draw_order(Range& numbers, Random& random) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = i;
    std::swap(numbers[i], numbers[random() % (i + 1)]);
  }
}

// A random number below `count`, from the given one of `runs` equal runs. A draw from each run
// covers ordered data more evenly than independent draws, and never repeats a number.
inline std::uint64_t draw_from_run(std::uint64_t run, std::uint64_t runs, std::uint64_t count,
                                   Random& random) {
  const std::uint64_t first = run * count / runs;
  return first + random() % ((run + 1) * count / runs - first);
}

}  // namespace nearstone
