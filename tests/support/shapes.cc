#include "tests/support/shapes.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace nearstone::test {
namespace {

struct Range {
  double least;
  double largest;
  double epsilon;

  template <class Real>
  static Range of() {
    using Limits = std::numeric_limits<Real>;
    return {Limits::denorm_min(), Limits::max(), Limits::epsilon()};
  }

  // From `least` at 0 to a hundredth of `largest` at 1.
  [[nodiscard]] double scale(double share) const {
    return std::exp2(std::lerp(std::log2(least), std::log2(largest / 100), share));
  }
};

// `share` is drawn once for a row, and is from 0 to 1.
double coordinate(Shape shape, std::size_t row, std::size_t axis, double share, const Range& range,
                  Random& random) {
  const auto place = static_cast<double>(axis + 1);
  const auto whole = [&](std::uint64_t count) { return static_cast<double>(random() % count); };
  const double side = random() % 2 == 0 ? 1 : -1;
  const double limit = 90 * place;
  const auto near = [&](double edge) {
    return random() % 8 == 0 ? edge : edge - std::pow(10, -12 * uniform(random));
  };
  switch (shape) {
    case Shape::cloud: return normal(random);
    case Shape::grid: return whole(7);
    case Shape::all_equal: return 0.1 * place;
    case Shape::mostly_equal: return 0.1 * place + (share < 0.95 ? 0 : normal(random));
    case Shape::sorted: return axis == 0 ? static_cast<double>(row) : uniform(random);
    case Shape::line: return (share - 0.3) * place;
    case Shape::doubling: return range.scale(share) * (1 + uniform(random));
    case Shape::outliers:
      return normal(random) * (share < 0.99 ? 1 : range.scale(0.55 + 0.45 * uniform(random)));
    case Shape::far_clusters:
      return (share < 0.5 ? 1e9 : -1e6 * place) * (1 + 30 * range.epsilon * normal(random));
    case Shape::all_scales:
      return normal(random) * range.scale(row % 2 == 0 ? share : uniform(random));
    case Shape::denormal: return side * whole(share < 0.5 ? 20 : 1'000'000) * range.least;
    case Shape::huge: return side * range.largest * (share < 0.5 ? near(1) : uniform(random));
    case Shape::nearly_parallel:
      return (row % 5 == 0 ? -share : share) *
             (place + normal(random) * std::pow(range.epsilon, 0.3 + share));
    case Shape::globe: return side * limit * uniform(random);
    case Shape::graticule: return side * 15 * whole(axis == 0 ? 7 : 13);
    case Shape::poles: return side * (axis == 0 ? near(limit) : limit * uniform(random));
    case Shape::antimeridian: return side * (axis == 0 ? uniform(random) : near(limit));
    case Shape::antipodes:
      return axis == 0 ? (share < 0.5 ? near(30) : -near(30)) : near(share < 0.5 ? 50 : -130);
    default: return 48.85 / place + 1e-5 * normal(random);
  }
}

}  // namespace

double rounded(double value, ValueType type) {
  return type == ValueType::float64 ? value : static_cast<float>(value);
}

Points points_of(Shape shape, std::size_t count, std::size_t dimensions, ValueType type,
                 std::uint64_t seed) {
  const Range range = type == ValueType::float64 ? Range::of<double>() : Range::of<float>();
  Random random(seed);
  Points points{{}, dimensions};
  Doubles point(dimensions);
  for (std::size_t row = 0; row < count; ++row) {
    const double share = uniform(random);
    for (std::size_t axis = 0; axis < dimensions; ++axis)
      point[axis] = rounded(coordinate(shape, row, axis, share, range, random), type);
    if (std::ranges::count(point, 0) == std::ssize(point)) point[0] = 1;
    points.add(point);
  }
  return points;
}

std::vector<Id> scattered_ids(std::size_t count, IdType type) {
  std::vector<Id> ids;
  for (std::uint64_t row = 0; row < count; ++row) {
    // Each factor is odd, so no two products are equal.
    if (type == IdType::uint64) {
      ids.emplace_back(row * 0x9e3779b97f4a7c15);
    } else {
      const std::uint64_t number = row * 40503 % std::bit_ceil(count);
      ids.emplace_back((number % 3 == 0 ? "é" : "a long shared prefix/") + std::to_string(number));
    }
  }
  return ids;
}

}  // namespace nearstone::test
