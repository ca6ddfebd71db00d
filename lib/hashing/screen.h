// Finds, bucket by bucket, the rows for which a search of their own index would measure anything.
#pragma once

#include <algorithm>
#include <vector>

#include "lib/hashing/planner.h"
#include "lib/query/workers.h"
#include "storage/page_store.h"

namespace nearstone::hashing {

// Whether the plan probes only a query's own buckets, and is the same for all queries.
inline bool can_screen(const storage::Meta& meta, Plan plan) {
  return plan.steps <= meta.tables.count &&
         std::ranges::all_of(meta.tables.centre, [](double x) { return x == 0; });
}

// Reads each of the plan's tables once, in order. In a bucket too large to hold, it marks all.
std::vector<bool> screen(storage::PageStore& store, const storage::Meta& meta, Plan plan,
                         const query::Workers& workers, const ProgressCallback& progress);

}  // namespace nearstone::hashing
