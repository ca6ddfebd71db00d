#include "lib/query/filtered_effort.h"

#include <algorithm>
#include <cmath>

#include "lib/lsh/space.h"

namespace nearstone::query {
namespace {

using storage::Column;

bool is_resident(const storage::PageStore& store, const storage::Meta& meta, Column column) {
  return store.resident_pages(column) == meta.size(column).pages;
}

// The items that can be measured in the time that a bucket takes.
double items_per_bucket(const storage::PageStore& store, const storage::Meta& meta,
                        std::size_t queries) {
  constexpr double read_cost = 200;  // Of a page that is not resident, in items that are.
  const double bucket = is_resident(store, meta, Column::buckets) ? 20 : read_cost;
  // The queries of a batch share each item, and a matrix product measures it.
  const double fetch = is_resident(store, meta, Column::items) ? 1 : read_cost;
  const double product = lsh::is_euclidean(meta) && queries >= 4 ? 0.05 : 0.5;
  return bucket / (fetch / static_cast<double>(std::min<std::size_t>(queries, 256)) + product);
}

}  // namespace

std::optional<Effort> effort_under_filter(const storage::PageStore& store,
                                          const storage::Meta& meta,
                                          const storage::Calibration& calibration,
                                          const Request& request, double recall,
                                          std::size_t queries) {
  const auto matches = static_cast<double>(request.matches->count());
  const double scan_cost =
      matches / items_per_bucket(store, meta, std::max<std::size_t>(queries, 1));
  const double matches_per_bucket = matches / static_cast<double>(meta.buckets());
  const double k = request.has_radius() ? default_k : static_cast<double>(request.k);
  if (!getenv("NS_PROBE") && scan_cost < 20 + 8 * k / matches_per_bucket) return std::nullopt;
  if (getenv("NS_SCAN")) return std::nullopt;
  const auto effort_at = [&](std::size_t depth) {
    return effort_for(calibration, request.has_radius() ? std::nullopt : std::optional(depth),
                      recall, lsh::is_stretched(meta));
  };
  // The k nearest matches lie among more than k neighbours.
  auto effort = effort_at(request.k);
  const auto deeper = effort_at(calibrated_ks.back());
  if (!effort || !deeper) return std::nullopt;
  for (float Effort::*const part : {&Effort::margin, &Effort::sketch_deviations, &Effort::stretch})
    (*effort).*part = std::max((*effort).*part, (*deeper).*part);
  if (getenv("NS_P")) effort->patience = atof(getenv("NS_P"));
  if (effort && !getenv("NS_PROBE")) effort->most_buckets = static_cast<std::size_t>(scan_cost);
  if (effort && getenv("NS_SHOW"))
    fprintf(stderr, "m %g d %g r %g\n", effort->margin, effort->sketch_deviations,
            effort->refined_deviations);
  if (effort && getenv("NS_D")) effort->sketch_deviations = atof(getenv("NS_D"));
  if (effort && getenv("NS_M")) effort->margin += atof(getenv("NS_M"));
  return effort;
}

}  // namespace nearstone::query
