#include "lib/kdtree/query_order.h"

#include <algorithm>

#include "lib/kdtree/cutter.h"
#include "lib/kdtree/space.h"
#include "lib/metric/values.h"
#include "storage/budget.h"

namespace nearstone::kdtree {
namespace {

// Queries within a run need no order: their pages stay in the processor's cache together.
constexpr std::size_t bytes_per_run = 256 * storage::kib;
constexpr std::size_t least_run = 32;

}  // namespace

std::size_t queries_within(std::size_t memory, const storage::Meta& meta) {
  return memory / (Cutter::memory_for(meta.point_dimensions()) + sizeof(std::uint32_t));
}

void order_queries(const storage::Meta& meta, const query::Batch& batch,
                   const query::Workers& workers, std::span<std::uint32_t> order) {
  const std::size_t count = batch.queries.rows;
  const std::size_t runs = meta.size(storage::Column::leaves).bytes / bytes_per_run;
  if (runs < 4 || count < 4 * least_run) return;
  const Space space(meta);
  // A box goes by its least corner, which may be infinite or have no direction.
  const Cutter cutter(count, batch.maxima ? meta.dimensions : space.dimensions(), SplitRule::widest,
                      0);
  cutter.fill(workers, [&](std::size_t first, std::size_t rows, double* points) {
    const Matrix values = batch.queries.slice(first, rows);
    if (!batch.maxima) return space.to_points(values, points);
    metric::widen({values.data, values.type, rows * meta.dimensions}, points);
    for (double& end : std::span(points, rows * meta.dimensions))
      end = std::clamp(end, -point_limit, point_limit);
  });
  const std::array units{std::max(least_run, count / runs)};
  cutter.arrange(
      units, workers, [](auto /*equal*/) {}, [] {});
  std::ranges::copy(cutter.order(), order.begin());
}

}  // namespace nearstone::kdtree
