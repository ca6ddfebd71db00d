// Directions, and places on the Earth.
#pragma once

#include <span>

namespace nearstone::metric {

inline constexpr double earth_radius = 6371.0088;  // Kilometres.

// Whether a sum of squares has lost nothing at either end of the range, and has room for a product.
constexpr bool is_moderate(double squares) { return squares > 1e-140 && squares < 1e140; }

// Brings the largest value to between 1 and 2 by a power of two, which changes no direction.
void rescale(std::span<double> values);
// Of values that are not all zero.
void make_unit(std::span<double> values);
// Precise also near 0 and pi, where the arc cosine is not.
double angle_between_units(std::span<const double> a, std::span<const double> b);

struct Place {
  double latitude;  // Degrees.
  double longitude;
};

// Writes three coordinates.
void to_unit(Place place, double* unit);
double great_circle(Place a, Place b);

}  // namespace nearstone::metric
