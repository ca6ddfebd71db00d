// Orders a batch so that queries which follow each other need the same pages.
#pragma once

#include <span>

#include "lib/query/batch.h"
#include "lib/query/workers.h"
#include "storage/meta.h"

namespace nearstone::kdtree {

// How many queries can be ordered together.
std::size_t queries_within(std::size_t memory, const storage::Meta& meta);

// The queries are cut as the items were, which takes less time than a descent of the tree. `order`
// is left as it is where that would not pay.
void order_queries(const storage::Meta& meta, const query::Batch& batch,
                   const query::Workers& workers, std::span<std::uint32_t> order);

}  // namespace nearstone::kdtree
