// Consistent weighted sampling, after DartMinHash (Christiani, 2020).
#pragma once

#include <cstdint>
#include <span>

#include "lib/sets/hashed_set.h"

namespace nearstone::hashing {

// Two sets agree in each of `minima` with the chance Σmin / Σmax, independently of the others.
void throw_darts(const sets::HashedSet& set, std::uint64_t seed, std::span<std::uint32_t> minima);

}  // namespace nearstone::hashing
