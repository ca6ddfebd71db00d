// Tells latitudes from longitudes by the names of their columns.
#pragma once

#include <cstdint>
#include <string_view>

namespace nearstone::mapping {

// A map has the longitude as its x, but enough tables have it as their y that neither is trusted.
enum class Axis : std::uint8_t { unknown, latitude, longitude, x, y };

// Of a name that mentions both, such as "lon_lat", the first.
Axis axis_named(std::string_view column);

// Whether columns so named would have the longitude first.
inline bool seem_swapped(Axis first, Axis second) {
  return first != second && (first == Axis::longitude || second == Axis::latitude);
}

}  // namespace nearstone::mapping
