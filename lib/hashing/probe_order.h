// Ranks the buckets around a query's own, likeliest first (Lv et al., 2007).
#pragma once

#include <cstdint>
#include <vector>

namespace nearstone::hashing {

// The hashes of a key to flip, by the rank of their margins, least first.
struct Flips {
  std::uint32_t ranks;
  std::uint32_t parent;  // The place of the same without its highest rank.
};

// At most `count`, of which the first is empty. Each comes after all its subsets. Without margins
// they come by their number of flips.
std::vector<Flips> probe_order(std::size_t hashes, bool has_margins, std::size_t count);

}  // namespace nearstone::hashing
