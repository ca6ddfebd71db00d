// Puts items into the order in which leaves and their blocks hold them.
#pragma once

#include <algorithm>

#include "lib/kdtree/cutter.h"
#include "lib/kdtree/space.h"

namespace nearstone::kdtree {

// With the points of these items.
inline Cutter make_cutter(const Space& space, std::span<const storage::Record> items,
                          const query::Workers& workers) {
  Cutter cutter(items.size(), space.dimensions(), space.meta().split_rule,
                space.meta().seed + items.size());
  cutter.fill(workers, [&](std::size_t first, std::size_t count, double* points) {
    space.to_points(items.subspan(first, count), points);
  });
  return cutter;
}

// Cutter::arrange(), with equal items in the order of their ids.
inline void arrange(const Cutter& cutter, const storage::Meta& meta,
                    std::span<const storage::Record> items, std::span<const std::size_t> units,
                    const query::Workers& workers, const std::function<void()>& tick) {
  const auto key_of = [&](std::uint32_t i) { return items[i].bytes().substr(meta.value_bytes()); };
  cutter.arrange(
      units, workers,
      [&](std::span<std::uint32_t> equal) {
        if (!std::ranges::is_sorted(equal, {}, key_of)) std::ranges::sort(equal, {}, key_of);
      },
      tick);
}

}  // namespace nearstone::kdtree
