// Cuts sets of points in two, by one of the split rules.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "lib/query/workers.h"
#include "nearstone/options.h"
#include "storage/region.h"

namespace nearstone::kdtree {

// How a plane is turned. A cut puts the points that lie lower along its normal first.
struct Plane {
  [[nodiscard]] double height_of(const double* point) const {
    return normal.empty() ? point[axis]
                          : std::inner_product(normal.begin(), normal.end(), point, 0.0);
  }

  std::size_t axis = 0;
  std::vector<double> normal;  // Empty if the plane is square to the axis.
};

// Some of a Cutter's points, by their places in its order.
struct Range {
  std::size_t first;
  std::size_t count;
  std::size_t depth = 0;  // The cuts that led to it.
};

// Whatever the rule, a cut falls after a whole number of units and leaves at least one on each
// side. So pages are full, and the shape of a tree depends on its count alone: no data makes it
// deep.
class Cutter {
 public:
  // What one allocates for each point.
  static constexpr std::size_t memory_for(std::size_t dimensions) { return 8 * dimensions + 12; }

  Cutter(std::size_t count, std::size_t dimensions, SplitRule rule, std::uint64_t seed);

  // Has `make(first, count, points)` write runs of the points.
  void fill(const query::Workers& workers,
            const std::function<void(std::size_t, std::size_t, double*)>& make) const;
  [[nodiscard]] double* point(std::size_t number) const { return points_ + number * dimensions_; }
  // The numbers of the points, as the cuts have ordered them.
  [[nodiscard]] std::span<std::uint32_t> order() const { return {order_, count_}; }

  // The place of each point in that order. Valid until the next cut.
  [[nodiscard]] std::span<const std::uint32_t> find_places() const;

  struct Cut {
    Plane plane;
    std::array<Range, 2> sides;
    bool all_equal;  // If so, the order is as it was.
  };
  // The range has more than one unit. Threads may cut different ranges at once.
  Cut cut(Range range, std::size_t unit) const;

  // Cuts until no range is longer than the first of the ascending `units`, each time by the largest
  // that is shorter than the range. A range of equal points goes to `on_equal` instead. The number
  // of threads changes nothing.
  void arrange(std::span<const std::size_t> units, const query::Workers& workers,
               const std::function<void(std::span<std::uint32_t>)>& on_equal,
               const std::function<void()>& tick) const;

 private:
  [[nodiscard]] std::optional<std::size_t> choose_axis(Range range, std::size_t step) const;
  std::span<const float> make_keys(Range range, const Plane& plane, double base) const;

  std::size_t count_;
  std::size_t dimensions_;
  SplitRule rule_;
  std::uint64_t seed_;
  storage::Region memory_;
  double* points_;
  // Each range has its own part of these.
  std::uint32_t* order_;
  float* keys_;
  float* scratch_;
};

}  // namespace nearstone::kdtree
