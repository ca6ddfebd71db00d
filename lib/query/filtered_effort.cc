#include "lib/query/filtered_effort.h"

#include <algorithm>

#include "lib/lsh/space.h"

namespace nearstone::query {
namespace {

using storage::Column;

bool is_resident(const storage::PageStore& store, const storage::Meta& meta, Column column) {
  return store.resident_pages(column) == meta.size(column).pages;
}

// Of measuring one match for one query, in buckets that could be scanned meanwhile.
double cost_of_match(const storage::PageStore& store, const storage::Meta& meta,
                     std::size_t queries) {
  // These are in items that are resident.
  constexpr double read = 100;
  const double bucket = is_resident(store, meta, Column::buckets) ? 12 : read;
  const double fetch = is_resident(store, meta, Column::items) ? 0.6 : read;
  // The queries of a batch share each item, and a matrix product measures it.
  const double measure = lsh::is_euclidean(meta) && queries >= 4 ? 0.04 : 0.4;
  return (fetch / static_cast<double>(std::clamp<std::size_t>(queries, 1, 256)) + measure) / bucket;
}

}  // namespace

std::optional<Effort> effort_under_filter(const storage::PageStore& store,
                                          const storage::Meta& meta,
                                          const storage::Calibration& calibration,
                                          const Request& request, double recall,
                                          std::size_t queries) {
  const auto matches = static_cast<double>(request.matches->count());
  const auto k = static_cast<double>(request.has_radius() ? default_k : request.k);
  const double scan_cost = matches * cost_of_match(store, meta, queries);
  // A search meets many times k matches before it is sure of the nearest.
  const double probe_cost = 20 + 20 * k * static_cast<double>(meta.buckets()) / matches;
  if (scan_cost < probe_cost) return std::nullopt;

  const auto effort_at = [&](std::size_t depth) {
    return effort_for(calibration, request.has_radius() ? std::nullopt : std::optional(depth),
                      recall, lsh::is_stretched(meta));
  };
  // The k nearest matches lie among more than k neighbours, so the harder of the two holds.
  auto effort = effort_at(request.k);
  const auto deeper = effort_at(calibrated_ks.back());
  if (!effort || !deeper) return std::nullopt;
  for (float Effort::*const part : {&Effort::margin, &Effort::sketch_deviations, &Effort::stretch})
    (*effort).*part = std::max((*effort).*part, (*deeper).*part);
  // Few hits say less about where the others lie.
  effort->patience = static_cast<float>(2 + 2 / k);
  effort->most_buckets = static_cast<std::size_t>(scan_cost);
  return effort;
}

}  // namespace nearstone::query
