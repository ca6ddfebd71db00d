// Sorts records that are in memory into small cells of near points.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/lsh/kmeans.h"
#include "lib/query/workers.h"

namespace nearstone::lsh {

// The centre is the one by which the records were last assigned, and not quite their mean. So a
// query that equals a record is routed to its cell first.
struct Cell {
  std::span<Record> records;
  Point centre;
  int depth = 0;  // The number of splits that led to it.
};

struct ClusterOptions {
  std::size_t cell_size;  // The typical size; no cell has more than twice as many.
  std::size_t fan_out;    // At most max_centres.
  std::uint64_t seed;
  std::function<void()> tick;  // Called often, on the calling thread.
};

// What cluster() allocates, beside an Assigner for each thread.
std::size_t clustering_memory(std::uint64_t records, std::size_t padded, std::size_t cell_size);

// Reorders the records, and returns the cells in that order. The number of threads changes nothing.
std::vector<Cell> cluster(const Space& space, std::span<Record> records,
                          const ClusterOptions& options, const query::Workers& workers);

}  // namespace nearstone::lsh
