// Holds the filtered queries of an index to brute force.
#pragma once

#include "tests/support/mirror.h"

namespace nearstone::test {

// Gives each item seeded attributes.
Items with_facts(Items items, std::uint64_t seed = 1);
Items matching(Items items, const Filter& filter);

// So many random filters count the right number of these items, and some export them. Returns how
// many of the filters kept neither all nor none.
std::size_t check_counts(const Index& index, const Items& items, std::size_t filters,
                         std::uint64_t seed = 1);
// As Mirror::check(), with those, and with a few filtered searches.
void check_with_filters(const Index& index, const Settings& space, const Items& items);
inline void check_with_filters(Mirror& index) {
  check_with_filters(*index, index.space, index.items());
}

// The hits of a complete answer that match, with the attributes that `show` names.
Hits sifted(const Hits& complete, const Dataset& data, const Filter& filter,
            const Strings& show = {});
Attributes shown(const Attributes& all, const Strings& show);

}  // namespace nearstone::test
