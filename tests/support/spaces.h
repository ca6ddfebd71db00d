// Every family with every metric and type that it serves, and seeded items for each.
#pragma once

#include "tests/support/dataset.h"

namespace nearstone::test {

// The families that need no training.
const std::vector<Settings>& classic_spaces();
// Those, and `learned` under the metrics that its sketches only approximate.
const std::vector<Settings>& lsh_spaces();
// Those, `learned` under its own metrics, and k-d trees.
const std::vector<Settings>& all_spaces();
// One of each structure and of each sort of value, for tests that do not depend on the metric.
const std::vector<Settings>& some_spaces();
// Those, and enough others to have every family.
const std::vector<Settings>& family_spaces();

// Items are copies of a few originals, each changed a little or much.
enum class Spread : std::uint8_t {
  clustered,
  skewed,        // A few clusters, tokens, bits and axes are far more common or larger than others.
  sparse,        // Few tokens, ones or values other than 0.
  badly_scaled,  // Scales of axes and weights, or sizes of sets, differ widely; most bits are
                 // fixed.
  duplicates,    // Most items have equals, and some have hundreds.
  unrelated,     // No item is a copy.
};
inline constexpr std::array spreads{Spread::clustered,    Spread::skewed,     Spread::sparse,
                                    Spread::badly_scaled, Spread::duplicates, Spread::unrelated};
std::ostream& operator<<(std::ostream& out, Spread spread);

struct Recipe {
  Spread spread = Spread::clustered;
  std::size_t count = past_exact;
  std::size_t originals = 120;
  IdType id_type = IdType::uint64;
  std::uint64_t seed = 1;  // Another gives other copies of the same originals.
};

// The ids are scattered_ids().
Items items_for(const Settings& space, const Recipe& recipe = {});
inline Dataset dataset_of(const Settings& space, const Recipe& recipe = {}) {
  return {space, items_for(space, recipe)};
}

// A distance that the index reports, within which a query has about so many hits.
double radius_for(const Index& index, Matrix queries, std::size_t hits);

}  // namespace nearstone::test
