// Seeded points in the shapes that are hard for a tree.
#pragma once

#include "tests/support/support.h"

namespace nearstone::test {

struct Points {
  Doubles values;
  std::size_t dimensions;

  [[nodiscard]] std::size_t size() const { return values.size() / dimensions; }
  [[nodiscard]] std::span<const double> operator[](std::size_t row) const {
    return std::span(values).subspan(row * dimensions, dimensions);
  }
  [[nodiscard]] Matrix matrix() const { return {values, dimensions}; }
  void add(std::span<const double> point) {
    values.insert(values.end(), point.begin(), point.end());
  }
};

enum class Shape : std::uint8_t {
  cloud,  // Normally distributed.
  grid,   // Whole numbers from 0 to 6, which every type holds.
  all_equal,
  mostly_equal,
  sorted,
  line,
  doubling,  // Cutting off the mean of these leaves nearly all on one side.
  outliers,
  far_clusters,
  all_scales,
  denormal,
  huge,
  nearly_parallel,
  // Latitudes and longitudes.
  globe,
  graticule,  // Multiples of 15 degrees, with the poles and both sides of the antimeridian.
  poles,
  antimeridian,
  antipodes,
  street,  // Within a few metres.
};

inline constexpr std::array hard_shapes{
    Shape::grid,       Shape::all_equal, Shape::mostly_equal, Shape::sorted,
    Shape::line,       Shape::doubling,  Shape::outliers,     Shape::far_clusters,
    Shape::all_scales, Shape::denormal,  Shape::huge,         Shape::nearly_parallel};
inline constexpr std::array globe_shapes{Shape::globe,        Shape::graticule, Shape::poles,
                                         Shape::antimeridian, Shape::antipodes, Shape::street};

// Points that `type` holds exactly and whose extremes are its own. None is all zeros.
Points points_of(Shape shape, std::size_t count, std::size_t dimensions,
                 ValueType type = ValueType::float64, std::uint64_t seed = 1);

// The nearest value that a query to an index of `type` can have.
double rounded(double value, ValueType type);

// Distinct, and in no order. Strings are of several lengths, and some start with others.
std::vector<Id> scattered_ids(std::size_t count, IdType type);

}  // namespace nearstone::test
