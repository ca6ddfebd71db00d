#include "lib/kdtree/divider.h"

#include <algorithm>
#include <limits>

namespace nearstone::kdtree {

Divider::Divider(const Cutter& sample, std::size_t parts)
    : root_(divide(sample, {0, sample.order().size()},
                   (sample.order().size() + parts - 1) / parts)) {}

std::int32_t Divider::divide(const Cutter& sample, Range range, std::size_t unit) {
  if (range.count <= unit) return ~static_cast<std::int32_t>(range.first / unit);
  Cutter::Cut cut = sample.cut(range, unit);
  double height = std::numeric_limits<double>::infinity();
  for (const std::uint32_t i : sample.order().subspan(cut.sides[1].first, cut.sides[1].count)) {
    height = std::min(height, cut.plane.height_of(sample.point(i)));
  }
  const std::array sides{divide(sample, cut.sides[0], unit), divide(sample, cut.sides[1], unit)};
  forks_.push_back({std::move(cut.plane), height, sides});
  return static_cast<std::int32_t>(forks_.size() - 1);
}

std::uint32_t Divider::part_of(const double* point, std::uint64_t serial) const {
  std::int32_t at = root_;
  for (std::uint64_t coins = serial * 0x9e3779b97f4a7c15; at >= 0; coins <<= 1) {
    const Fork& fork = forks_[at];
    const double height = fork.plane.height_of(point);
    at = fork.sides[height == fork.height ? coins >> 63 : std::size_t{height > fork.height}];
  }
  return ~at;
}

}  // namespace nearstone::kdtree
