#include "lib/kdtree/cutter.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "lib/simd/kernels.h"

namespace nearstone::kdtree {
namespace {

constexpr std::size_t samples_per_cut = 32;

// Seeded for every cut, which Random is too large for.
using Draws = std::minstd_rand;

std::vector<double> random_normal(std::size_t dimensions, Draws& draws) {
  std::vector<double> normal(dimensions);
  for (double& coordinate : normal) {  // Four uniform numbers add up to a nearly normal one.
    for (int i = 0; i < 4; ++i) coordinate += static_cast<double>(draws()) / Draws::max() - 0.5;
  }
  return normal;
}

// The share of the keys that lie below the one that the rule picks.
double share_below(SplitRule rule, std::span<const float> keys, Draws& draws) {
  if (rule != SplitRule::mean && rule != SplitRule::random) return 0.5;
  const auto count = static_cast<double>(keys.size());
  const double picked = rule == SplitRule::mean ? std::reduce(keys.begin(), keys.end(), 0.0) / count
                                                : keys[draws() % keys.size()];
  return static_cast<double>(std::ranges::count_if(keys, [&](float key) { return key < picked; })) /
         count;
}

}  // namespace

Cutter::Cutter(std::size_t count, std::size_t dimensions, SplitRule rule, std::uint64_t seed)
    : count_(count),
      dimensions_(dimensions),
      rule_(rule),
      seed_(seed),
      memory_(count * memory_for(dimensions)),
      points_(reinterpret_cast<double*>(memory_.data())),
      order_(reinterpret_cast<std::uint32_t*>(points_ + count * dimensions)),
      keys_(reinterpret_cast<float*>(order_ + count)),
      key_scratch_(keys_ + count),
      order_scratch_(reinterpret_cast<std::uint32_t*>(key_scratch_ + count)) {}

// Empty if the points that it looks at are all equal.
std::optional<std::size_t> Cutter::choose_axis(Range range, std::size_t step) const {
  std::optional<std::size_t> axis;
  double widest = 0;
  for (std::size_t i = 0; i < dimensions_; ++i) {
    const std::size_t d = rule_ == SplitRule::median ? (range.depth + i) % dimensions_ : i;
    double low = point(order_[range.first])[d];
    double high = low;
    for (std::size_t at = range.first + step; at < range.first + range.count; at += step) {
      low = std::min(low, point(order_[at])[d]);
      high = std::max(high, point(order_[at])[d]);
    }
    if (high - low > widest) {
      widest = high - low;
      axis = d;
      if (rule_ == SplitRule::median) break;
    }
  }
  return axis;
}

Cutter::Cut Cutter::cut(Range range, std::size_t unit) const {
  const auto [first, count, depth] = range;
  // An odd step, since a power of two would be in phase with a grid.
  auto axis = choose_axis(range, count / samples_per_cut | 1);
  if (!axis) axis = choose_axis(range, 1);
  Draws draws((seed_ * 0x9e3779b97f4a7c15 + first * 64 + depth) * 0xbf58476d1ce4e5b9 >> 33);
  Plane plane{axis.value_or(0), {}};
  if (rule_ == SplitRule::direction) plane.normal = random_normal(dimensions_, draws);

  // Keys count from a point near the middle, where float32 then has all its precision.
  std::uint32_t* order = order_ + first;
  const auto height_at = [&](std::size_t i) { return plane.height_of(point(order[i])); };
  std::array heights{height_at(0), height_at(count / 2), height_at(count - 1)};
  std::ranges::sort(heights);
  const double base = heights[1];
  float* keys = keys_ + first;
  if (plane.normal.empty()) {
    const double* column = points_ + plane.axis;
    for (std::size_t i = 0; i < count; ++i) {
      keys[i] = static_cast<float>(column[order[i] * dimensions_] - base);
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) keys[i] = static_cast<float>(height_at(i) - base);
  }

  const std::size_t units = (count + unit - 1) / unit;
  const double wanted = share_below(rule_, {keys, count}, draws) * static_cast<double>(count);
  const std::size_t rank =
      unit * std::clamp<std::size_t>(std::lround(wanted / static_cast<double>(unit)), 1, units - 1);
  const simd::Kernels& kernels = simd::kernels();
  const simd::Ranked ranked = kernels.value_at_rank(keys, count, rank, key_scratch_ + first);
  kernels.cut_at_rank(keys, order, count, rank, ranked, order_scratch_ + first);

  return {std::move(plane),
          {{{first, rank, depth + 1}, {first + rank, count - rank, depth + 1}}},
          !axis};
}

void Cutter::arrange(std::span<const std::size_t> units, const query::Workers& workers,
                     const std::function<void(std::span<std::uint32_t>)>& on_equal,
                     const std::function<void()>& tick) const {
  // Long ranges are cut a round at a time, so that threads share them and ticks keep coming.
  const std::size_t longest_task = std::max<std::size_t>(units[0], (1U << 16) / dimensions_);
  std::vector<Range> ranges{{0, count_}};
  while (!ranges.empty()) {
    std::vector<std::array<Range, 2>> sides(ranges.size());
    workers.run(
        ranges.size(),
        [&](std::size_t task, std::size_t /*worker*/) {
          for (std::vector<Range> left{ranges[task]}; !left.empty();) {
            const Range range = left.back();
            left.pop_back();
            if (range.count <= units[0]) continue;
            const Cut made = cut(range, std::ranges::lower_bound(units, range.count)[-1]);
            if (made.all_equal) {
              on_equal(order().subspan(range.first, range.count));
            } else if (range.count > longest_task) {
              sides[task] = made.sides;
            } else {
              left.insert(left.end(), made.sides.begin(), made.sides.end());
            }
          }
        },
        [&](std::size_t /*task*/) { tick(); });
    ranges.clear();
    for (const auto& pair : sides) {
      if (pair[0].count > 0) ranges.insert(ranges.end(), pair.begin(), pair.end());
    }
  }
}

}  // namespace nearstone::kdtree
