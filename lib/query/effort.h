// Turns a recall target into how hard a search must work.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "storage/meta.h"

namespace nearstone::query {

inline constexpr std::array<std::uint32_t, 3> calibrated_ks{1, 10, 100};
inline constexpr std::size_t k_count = calibrated_ks.size();

struct Effort {
  float margin;  // For the StopRule of lsh, or the `box_share` of a kdtree, which needs no more.
  float sketch_deviations;   // An item is dropped if its estimate is this many standard errors
  float refined_deviations;  // beyond the bound.
  double loss = 0;           // The share of the neighbours that may be missed.
  std::size_t probes = std::numeric_limits<std::size_t>::max();
  // Under a metric that is not Euclidean, an item is dropped if its score is over `stretch` times
  // the k-th least, or if its Euclidean distance is over `ratio` times the radius.
  float stretch = std::numeric_limits<float>::infinity();
  float ratio = std::numeric_limits<float>::infinity();
  // Under an uneven filter, a search goes on until few of its hits have come after the first
  // 1 / `patience` of its buckets.
  float patience = 0;
  // After so many buckets, measuring all that a filter matches is the faster way.
  std::size_t most_buckets = std::numeric_limits<std::size_t>::max();
};

struct TrueNeighbour {
  storage::Row row;
  double distance;
};

// The least effort with which a search finds one true neighbour.
struct Need {
  float margin;
  float deviations;  // Or the stretch, where there is one.
  float ratio = 0;
};
// For each calibrated k, those of a query's k neighbours. Empty if the query is of no use.
using Needs = std::array<std::vector<Need>, k_count>;

// No higher target is searched approximately.
inline constexpr double highest_recall = 0.999;

// A normal variable exceeds this many standard deviations with the given chance.
float deviations_for(double chance);

// The share of the neighbours that may be missed which is set aside for the refinements' errors.
inline constexpr double refinement_share = 0.1;

// Without `k`, an effort that holds for every calibrated k. Empty if the target is out of reach.
std::optional<Effort> effort_for(const storage::Calibration& calibration,
                                 std::optional<std::size_t> k, double recall, bool is_stretched);

// For the classic families, which need only the loss.
std::optional<Effort> effort_by_formula(double recall);

// Scans so many buckets, and misses next to nothing in them.
Effort effort_of_probes(std::size_t probes);

}  // namespace nearstone::query
