#include "lib/kdtree/regroup.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace nearstone::kdtree {
namespace {

// What a cut is charged, beside the share of its axis on which its sides overlap.
constexpr double cost_of_imbalance = 0.2;
constexpr double cost_of_narrowness = 0.05;

// The branches came from cuts, so there is mostly a plane that runs through none of them. Reorders
// them, and returns how many lie before the best one.
std::size_t arrange_for_cut(std::vector<Branch>& branches) {
  const std::size_t count = branches.size();
  std::vector<double> widths;
  for (std::size_t d = 0; d < branches[0].box.size(); ++d) {
    Interval all = branches[0].box[d];
    for (const Branch& one : branches) all = hull(all, one.box[d]);
    widths.push_back(all.high - all.low);
  }
  const double widest = std::ranges::max(widths);
  const auto middle_in = [](std::size_t d) {
    return [d](const Branch& one) { return one.box[d].low + one.box[d].high; };
  };

  double least_cost = std::numeric_limits<double>::infinity();
  std::size_t axis = 0;
  std::size_t before = count / 2;
  std::vector<Interval> sides(count);
  std::vector<double> lows(count + 1, least_cost);
  for (std::size_t d = 0; d < widths.size(); ++d) {
    if (widths[d] == 0) continue;
    std::ranges::transform(branches, sides.begin(), [&](const Branch& one) { return one.box[d]; });
    std::ranges::stable_sort(sides, {}, [](Interval side) { return side.low + side.high; });
    for (std::size_t i = count; i-- > 0;) lows[i] = std::min(lows[i + 1], sides[i].low);
    double high = sides[0].high;
    for (std::size_t i = 1; i <= count - count / 4; high = std::max(high, sides[i++].high)) {
      const double cost =
          std::max(high - lows[i], 0.0) / widths[d] +
          cost_of_narrowness * (1 - widths[d] / widest) +
          cost_of_imbalance * std::abs(static_cast<double>(i) / static_cast<double>(count) - 0.5);
      if (i >= count / 4 && cost < least_cost)
        std::tie(least_cost, axis, before) = std::tuple(cost, d, i);
    }
  }
  std::ranges::stable_sort(branches, {}, middle_in(axis));
  return before;
}

}  // namespace

std::size_t choose_child(std::span<const Branch> children, const double* point) {
  std::pair<double, double> least{std::numeric_limits<double>::infinity(), 0};
  std::size_t chosen = 0;
  for (std::size_t i = 0; i < children.size(); ++i) {
    double growth = 0;
    for (std::size_t d = 0; const Interval side : children[i].box) {
      growth += std::max({side.low - point[d], point[d] - side.high, 0.0});
      ++d;
    }
    if (growth > least.first) continue;
    const std::pair rank(growth, girth_of(children[i]));
    if (rank <= least) std::tie(least, chosen) = std::pair(rank, i);
  }
  return chosen;
}

std::vector<Branch> regroup(std::vector<Branch> children, bool in_id_order) {
  std::vector<Branch> nodes;
  for (std::vector<std::vector<Branch>> parts(1); !parts.empty(); parts.pop_back()) {
    if (nodes.empty()) parts[0].swap(children);
    while (parts.back().size() > storage::node_width) {
      // Equal boxes keep their order. The first part goes last, to be taken next.
      std::vector<Branch>& all = parts.back();
      const auto middle = all.begin() + static_cast<std::ptrdiff_t>(arrange_for_cut(all));
      std::vector<Branch> first(std::make_move_iterator(all.begin()),
                                std::make_move_iterator(middle));
      all.erase(all.begin(), middle);
      parts.push_back(std::move(first));
    }
    if (!parts.back().empty()) nodes.push_back(combine(std::move(parts.back()), in_id_order));
  }
  return nodes;
}

}  // namespace nearstone::kdtree
