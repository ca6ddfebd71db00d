#include "lib/metric/sphere.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace nearstone::metric {
namespace {

constexpr double degree = std::numbers::pi / 180;

// Of up to 90 degrees either way; exactly 0 at the ends.
double cos_degrees(double angle) { return std::sin((90 - std::abs(angle)) * degree); }

double length_of(double a, double b) {
  const double squared = a * a + b * b;
  return is_moderate(squared) ? std::sqrt(squared) : std::hypot(a, b);
}

}  // namespace

void rescale(std::span<double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  if (largest == 0) return;
  const int exponent = std::ilogb(largest);
  for (double& value : values) value = std::scalbn(value, -exponent);
}

void make_unit(std::span<double> values) {
  const auto squared = [&] {
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  };
  double squares = squared();
  if (!is_moderate(squares)) {
    rescale(values);
    squares = squared();
  }
  for (const double length = std::sqrt(squares); double& value : values) value /= length;
}

double angle_between_units(std::span<const double> a, std::span<const double> b) {
  double apart = 0;
  double together = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    apart += (a[i] - b[i]) * (a[i] - b[i]);
    together += (a[i] + b[i]) * (a[i] + b[i]);
  }
  return 2 * std::atan2(std::sqrt(apart), std::sqrt(together));
}

void to_unit(Place place, double* unit) {
  const double ring = cos_degrees(place.latitude);
  unit[0] = ring * std::cos(place.longitude * degree);
  unit[1] = ring * std::sin(place.longitude * degree);
  unit[2] = std::sin(place.latitude * degree);
}

double great_circle(Place a, Place b) {
  double apart = std::abs(a.longitude - b.longitude);
  if (apart > 180) apart = (180 - std::abs(a.longitude)) + (180 - std::abs(b.longitude));
  const double rings = std::sqrt(cos_degrees(a.latitude) * cos_degrees(b.latitude));
  const double half_chord = length_of(std::sin((a.latitude - b.latitude) * (degree / 2)),
                                      rings * std::sin(apart * (degree / 2)));
  if (half_chord < 0.9) return 2 * earth_radius * std::asin(half_chord);
  // The arc sine loses half its digits near 1, so measure to the antipode.
  return 2 * earth_radius *
         std::acos(length_of(std::sin((a.latitude + b.latitude) * (degree / 2)),
                             rings * cos_degrees(apart / 2)));
}

}  // namespace nearstone::metric
