#include "lib/kdtree/cutter.h"

#include <algorithm>
#include <bit>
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

// The top half of a double, which as a float orders the same and never overflows. It has 20 bits of
// precision, so heights are taken from a point near the cut.
float key_of(double height) {
  return std::bit_cast<float>(
      static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(height) >> 32));
}

// Among equal keys, a cut does most good next to the others, which it then sets apart.
std::size_t move_to_edge(std::size_t rank, simd::Ranked ranked, std::size_t count,
                         std::size_t unit) {
  const std::size_t end = ranked.below + ranked.ties;
  if (ranked.ties == count || ranked.ties <= unit) return rank;
  return ranked.below >= count - end ? storage::round_up(ranked.below, unit) : end / unit * unit;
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
      scratch_(keys_ + count) {}

void Cutter::fill(const query::Workers& workers,
                  const std::function<void(std::size_t, std::size_t, double*)>& make) const {
  // A huge page each, so that threads do not wait for the same page fault.
  workers.run_ranges(count_, (1U << 18) / dimensions_,
                     [&](std::size_t first, std::size_t end, std::size_t /*worker*/) {
                       std::iota(order_ + first, order_ + end, first);
                       make(first, end - first, point(first));
                     });
}

std::span<const std::uint32_t> Cutter::find_places() const {
  const std::span places(reinterpret_cast<std::uint32_t*>(scratch_), count_);
  for (std::uint32_t place = 0; place < count_; ++place) places[order_[place]] = place;
  return places;
}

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

std::span<const float> Cutter::make_keys(Range range, const Plane& plane, double base) const {
  const std::uint32_t* order = order_ + range.first;
  const std::span keys(keys_ + range.first, range.count);
  if (plane.normal.empty()) {
    const double* column = points_ + plane.axis;
    for (std::size_t i = 0; i < keys.size(); ++i)
      keys[i] = key_of(column[order[i] * dimensions_] - base);
  } else {
    for (std::size_t i = 0; i < keys.size(); ++i)
      keys[i] = key_of(plane.height_of(point(order[i])) - base);
  }
  return keys;
}

Cutter::Cut Cutter::cut(Range range, std::size_t unit) const {
  const auto [first, count, depth] = range;
  // An odd step, since a power of two would be in phase with a grid.
  auto axis = choose_axis(range, count / samples_per_cut | 1);
  if (!axis) axis = choose_axis(range, 1);
  Draws draws((seed_ * 0x9e3779b97f4a7c15 + first * 64 + depth) * 0xbf58476d1ce4e5b9 >> 33);
  Plane plane{axis.value_or(0), {}};
  if (rule_ == SplitRule::direction) plane.normal = random_normal(dimensions_, draws);

  std::uint32_t* order = order_ + first;
  const auto height_at = [&](std::size_t i) { return plane.height_of(point(order[i])); };
  double base = 0;
  if (rule_ == SplitRule::mean) {
    for (std::size_t i = 0; i < count; ++i) base += height_at(i) / static_cast<double>(count);
  } else if (rule_ == SplitRule::random) {
    base = height_at(draws() % count);
  } else {
    const auto [low, high] = std::minmax({height_at(count / 6), height_at(count / 6 * 5)});
    base = std::clamp(height_at(count / 2), low, high);
  }
  const std::span keys = make_keys(range, plane, base);
  const std::size_t wanted = rule_ == SplitRule::mean || rule_ == SplitRule::random
                                 ? std::ranges::count_if(keys, [](float key) { return key < 0; })
                                 : count / 2;
  std::size_t rank =
      unit * std::clamp<std::size_t>((wanted + unit / 2) / unit, 1, (count - 1) / unit);

  const simd::Kernels& kernels = simd::kernels();
  simd::Ranked ranked = kernels.value_at_rank(keys.data(), count, rank, scratch_ + first);
  // Many keys may be equal by rounding, unless they are 0.
  for (int tries = 0; ranked.value != 0 && ranked.ties > 4 + count / 4096 && tries < 16; ++tries) {
    auto tied = std::find(keys.begin() + draws() % count, keys.end(), ranked.value);
    if (tied == keys.end()) tied = std::ranges::find(keys, ranked.value);
    make_keys(range, plane, height_at(tied - keys.begin()));
    ranked = kernels.value_at_rank(keys.data(), count, rank, scratch_ + first);
  }
  rank = move_to_edge(rank, ranked, count, unit);
  kernels.cut_at_rank(keys.data(), order, count, rank, ranked,
                      reinterpret_cast<std::uint32_t*>(scratch_ + first));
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
