// Divides points that do not fit in memory, by the cuts that divide a sample of them.
#pragma once

#include <array>
#include <vector>

#include "lib/kdtree/cutter.h"

namespace nearstone::kdtree {

class Divider {
 public:
  // Into at most so many parts, of about equal size.
  Divider(const Cutter& sample, std::size_t parts);

  // Points that lie on a plane go to either side, by their serial numbers.
  [[nodiscard]] std::uint32_t part_of(const double* point, std::uint64_t serial) const;

 private:
  // A side is another fork, or the complement of a part's number.
  struct Fork {
    Plane plane;
    double height;  // Exactly that of a point, so that its equals lie on the plane.
    std::array<std::int32_t, 2> sides;
  };

  std::int32_t divide(const Cutter& sample, Range range, std::size_t unit);

  std::vector<Fork> forks_;
  std::int32_t root_;
};

}  // namespace nearstone::kdtree
