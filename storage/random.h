// Seeded draws that come out the same with every standard library.
#pragma once

#include <cstdint>
#include <random>

namespace nearstone {

// Its output is fixed by the standard, unlike that of the standard distributions.
using Random = std::mt19937_64;

// A random number below `count`, from the given one of `runs` equal runs. A draw from each run
// covers ordered data more evenly than independent draws, and never repeats a number.
inline std::uint64_t draw_from_run(std::uint64_t run, std::uint64_t runs, std::uint64_t count,
                                   Random& random) {
  const std::uint64_t first = run * count / runs;
  return first + random() % ((run + 1) * count / runs - first);
}

}  // namespace nearstone
