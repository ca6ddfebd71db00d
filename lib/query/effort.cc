#include "lib/query/effort.h"

#include <algorithm>
#include <cmath>

namespace nearstone::query {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

std::optional<storage::CalibratedEffort> interpolate(const storage::Calibration& calibration,
                                                     std::uint32_t k, double recall) {
  const auto above = std::find_if(calibration.begin(), calibration.end(), [&](const auto& entry) {
    return entry.k == k && entry.recall >= recall;
  });
  if (above == calibration.end()) return std::nullopt;
  if (above == calibration.begin() || above[-1].k != k || above->recall == recall) return *above;
  const storage::CalibratedEffort& below = above[-1];
  const auto share = static_cast<float>(std::log((1 - recall) / (1 - below.recall)) /
                                        std::log((1 - above->recall) / (1 - below.recall)));
  const bool finite = std::isfinite(below.margin) && std::isfinite(above->margin);
  return {{k, recall, finite ? std::lerp(below.margin, above->margin, share) : above->margin,
           std::lerp(below.deviations, above->deviations, share),
           std::lerp(below.ratio, above->ratio, share)}};
}

}  // namespace

float deviations_for(double chance) {
  // Abramowitz and Stegun 26.2.22, good to 0.003.
  const double t = std::sqrt(-2 * std::log(std::min(chance, 0.5)));
  return static_cast<float>(t - (2.30753 + 0.27061 * t) / (1 + (0.99229 + 0.04481 * t) * t));
}

std::optional<Effort> effort_for(const storage::Calibration& calibration,
                                 std::optional<std::size_t> k, double recall, bool is_stretched) {
  // Between two calibrated ks the harder one holds.
  Effort effort{-infinity, 0, 0, 1 - recall};
  effort.ratio = 0;
  for (std::size_t i = 0; i < calibrated_ks.size(); ++i) {
    const bool too_small = i + 1 < calibrated_ks.size() && calibrated_ks.at(i + 1) <= k;
    const bool too_large = i > 0 && calibrated_ks.at(i - 1) >= k;
    if (k && (too_small || too_large)) continue;
    const auto entry = interpolate(calibration, calibrated_ks.at(i), recall);
    if (!entry) return std::nullopt;
    effort.margin = std::max(effort.margin, entry->margin);
    effort.ratio = std::max(effort.ratio, entry->ratio);
    effort.sketch_deviations = std::max(effort.sketch_deviations, entry->deviations);
  }
  // Few neighbours lie near the stretched bound, so the errors of the estimates matter little.
  if (is_stretched) {
    effort.stretch = std::max(effort.sketch_deviations, 1.0F);
    effort.sketch_deviations = deviations_for(effort.loss / 2);
    effort.refined_deviations = effort.sketch_deviations;
    return effort;
  }
  // Most hits within a small radius lie just inside it, where any error upward would lose them.
  if (!k)
    effort.sketch_deviations = std::max(effort.sketch_deviations, deviations_for(effort.loss / 2));
  effort.refined_deviations = deviations_for((1 - recall) * refinement_share);
  return effort;
}

std::optional<Effort> effort_by_formula(double recall) {
  return recall > highest_recall ? std::nullopt : std::optional(Effort{0, 0, 0, 1 - recall});
}

Effort effort_of_probes(std::size_t probes) { return {infinity, 3, 3, 0, probes}; }

}  // namespace nearstone::query
