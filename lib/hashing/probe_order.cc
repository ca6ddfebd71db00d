#include "lib/hashing/probe_order.h"

#include <bit>
#include <functional>
#include <queue>
#include <tuple>

namespace nearstone::hashing {

std::vector<Flips> probe_order(std::size_t hashes, bool has_margins, std::size_t count) {
  // The log of the odds against a flip grows a little faster than its margin does.
  const auto cost_of = [&](std::size_t rank) {
    return has_margins ? (rank + 1) * (hashes + rank) : 1;
  };
  std::vector<Flips> order{{0, 0}};
  using Next = std::tuple<std::size_t, std::uint32_t, std::uint32_t>;  // Cost, ranks and parent.
  std::priority_queue<Next, std::vector<Next>, std::greater<>> heap;
  heap.emplace(cost_of(0), 1, 0);
  while (order.size() < count && !heap.empty()) {
    const auto [cost, ranks, parent] = heap.top();
    heap.pop();
    const std::size_t next = std::bit_width(ranks);
    if (next < hashes) {
      heap.emplace(cost - cost_of(next - 1) + cost_of(next), order[parent].ranks | 1U << next,
                   parent);
      heap.emplace(cost + cost_of(next), ranks | 1U << next, order.size());
    }
    order.push_back({ranks, parent});
  }
  return order;
}

}  // namespace nearstone::hashing
