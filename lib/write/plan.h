// Shares out a build's memory.
#pragma once

#include <algorithm>
#include <cstddef>

#include "lib/lsh/kmeans.h"
#include "storage/budget.h"

namespace nearstone::write {

// Roughly what an item takes in the pages that are being encoded.
inline std::size_t page_bytes_per_item(const storage::Meta& meta) {
  if (meta.kind == Kind::lsh) return meta.padded_dimensions;
  return 6 * meta.point_dimensions() + meta.value_bytes() + meta.longest_id;
}

// The shares add up to nine tenths; the rest is for the allocator's waste.
struct Plan {
  static std::size_t least_memory(std::size_t padded) { return 14 * storage::mib + 1200 * padded; }

  Plan(std::size_t memory, std::size_t padded)
      : records(memory / 100 * 60),
        sorter(memory / 100 * 8),
        signatures(memory / 100 * 14),
        table(memory / 100),
        centres(memory / 100 * 2),
        pages(std::min(memory / 100 * 2, 2 * storage::mib)),
        fan_out(std::clamp<std::size_t>(memory / 16 / (12 * padded), 8, lsh::max_centres)),
        most_threads(
            std::max<std::size_t>(memory / 8 / lsh::Assigner::memory_for(padded, fan_out), 1)) {}

  std::size_t records;  // Those being clustered, with all that this takes.
  std::size_t sorter;
  std::size_t signatures;  // Of the classic families, in place of what clustering takes.
  std::size_t table;       // For each of four.
  std::size_t centres;     // Of one level of the router.
  std::size_t pages;       // Being encoded; as much again is being written.
  std::size_t fan_out;
  std::size_t most_threads;
};

}  // namespace nearstone::write
