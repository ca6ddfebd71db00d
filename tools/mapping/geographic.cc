// Tells latitudes from longitudes by the names of their columns.
#include "mapping/geographic.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "mapping/words.h"

namespace nearstone::mapping {
namespace {

constexpr auto stems = std::to_array<std::pair<std::string_view, Axis>>({
    {"lat", Axis::latitude},
    {"latitude", Axis::latitude},
    {"lon", Axis::longitude},
    {"long", Axis::longitude},
    {"lng", Axis::longitude},
    {"longitude", Axis::longitude},
});

// A stem counts at either end of a word, as in latDeg and decimalLongitude, but not in population.
Axis axis_of_word(std::string_view word) {
  for (const auto& [stem, axis] : stems) {
    if (word.starts_with(stem)) return axis;
  }
  for (const auto& [stem, axis] : stems) {
    if (word.ends_with(stem)) return axis;
  }
  if (word == "x" || word == "xcoord") return Axis::x;
  return word == "y" || word == "ycoord" ? Axis::y : Axis::unknown;
}

}  // namespace

Axis axis_named(std::string_view column) {
  const std::string name = folded(column);
  for (std::string_view rest = name; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(" _-.,:/()[]0123456789"));
    if (const Axis axis = axis_of_word(word); axis != Axis::unknown) return axis;
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return Axis::unknown;
}

}  // namespace nearstone::mapping
