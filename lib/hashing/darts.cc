#include "lib/hashing/darts.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "storage/hash.h"
#include "storage/random.h"

namespace nearstone::hashing {

// Each token has a fixed rain of darts over the plane of weight and rank, one to a unit of area,
// and each dart belongs to one of the minima. A set catches the darts below its weights, and keeps
// those of least rank. Ranks are searched in strips that double in width, until no minimum is left
// without a dart. Ranks so low that a set would catch under a quarter of a dart are skipped.
void throw_darts(const sets::HashedSet& set, std::uint64_t seed, std::span<std::uint32_t> minima) {
  std::ranges::fill(minima, ~std::uint32_t{0});
  if (set.size() == 0) return;
  // A dart's strip, and its place within that.
  std::vector<std::uint64_t> ranks(minima.size(), ~std::uint64_t{0});
  const int first_strip = -std::ilogb(set.total_weight()) - 3;
  std::vector<double> areas(set.size());
  for (std::size_t i = 0; i < areas.size(); ++i) areas[i] = std::scalbn(set.weight(i), first_strip);

  for (std::uint64_t strip = 0, missing = minima.size(); missing > 0; ++strip) {
    const std::uint64_t salt = storage::hash_of(first_strip + strip, seed);
    for (std::size_t i = 0; i < areas.size(); areas[i++] *= 2) {
      std::uint64_t state = storage::hash_of(set.hash(i) ^ salt);
      if (to_share(state) < 1 - areas[i]) continue;  // Spares most tokens the logarithm.
      for (double left = areas[i]; (left += std::log(to_share(state))) >= 0;) {
        const std::uint64_t dart = storage::hash_of(state, 2);
        const std::size_t slot = (dart >> 48) * minima.size() >> 16;
        const std::uint64_t rank = strip << 48 | (dart << 16 >> 16);
        missing -= ranks[slot] == ~std::uint64_t{0} ? 1 : 0;
        state = storage::hash_of(state);
        ranks[slot] = std::min(ranks[slot], rank);
      }
    }
  }
  // The low bits of a rank tell its dart from all others.
  std::ranges::copy(ranks, minima.begin());
}

}  // namespace nearstone::hashing
