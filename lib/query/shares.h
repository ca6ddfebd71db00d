// Shares out a handle's memory.
#pragma once

#include "storage/budget.h"
#include "storage/meta.h"

namespace nearstone::query {

struct Shares {
  static constexpr std::size_t max_slots = 8;

  // The least budget that an engine can work with.
  static std::size_t least_memory(const storage::Meta& meta);

  // What it leaves of `budget` is for the caches.
  Shares(const storage::Meta& meta, storage::Budget& budget, std::size_t threads);

  // Throws unless `has_marks`.
  void require_marks(const storage::Meta& meta, std::string_view needed_by) const;

  std::size_t total;
  std::size_t slots;     // The searches of one thread that share their waves of reads.
  std::size_t contexts;  // The threads that may search at once.
  std::size_t batch;     // To scan the items for a batch, or to put its queries in order.
  std::size_t answers;   // Those that one streaming call holds.
  std::size_t spares;
  std::size_t matches;  // Of the filters that are in use, and the latest.
  bool has_marks;       // Whether a join or a filter can have a bit for each item.
};

}  // namespace nearstone::query
