#include "lib/hashing/odds.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "lib/query/effort.h"

namespace nearstone::hashing {
namespace {

using std::numbers::pi;

constexpr double levels = 512;
// Those of pstable count (distance / bin width)^p in sixteenths of an octave, and reach 1 here.
constexpr double unit_level = 480;

// Whether the bin is odd is a square wave. Moving an item damps its harmonics by the characteristic
// function, and one that is cut off counts as noise.
std::array<float, Odds::strata> flips_of_bins(double p, std::size_t level) {
  constexpr double half_stratum = 0.25 / Odds::strata;
  const double spread = std::exp2((static_cast<double>(level) - unit_level) / 16);
  std::array<double, Odds::strata> waves{};
  for (int harmonic = 1; harmonic < 4000; harmonic += 2) {
    const double frequency = pi * harmonic;
    const double damping = std::exp(-std::pow(frequency, p) * spread);
    if (damping < 1e-9) break;
    const double step = frequency * half_stratum;
    // The mean of the sine over each stratum, by the recurrence for equally spaced angles.
    double now = 4 / frequency * damping * std::pow(std::sin(step), 2) / step;
    double before = -now;
    const double factor = 2 * std::cos(2 * step);
    for (double& wave : waves) {
      wave += now;
      before = std::exchange(now, factor * now - before);
    }
  }
  std::array<float, Odds::strata> flips{};
  std::ranges::transform(waves, flips.begin(),
                         [](double wave) { return std::clamp((1 - wave) / 2, 0.0, 0.5); });
  return flips;
}

}  // namespace

Odds::Odds(const storage::Meta& meta) : meta_(&meta) {
  const std::vector<double>& centre = meta.tables.centre;
  offset_ = std::sqrt(std::inner_product(centre.begin(), centre.end(), centre.begin(), 0.0));
}

// At the centre, between the query and a unit vector within this distance of it.
double Odds::widest_angle(double distance, double reach) const {
  // An exact distance is rounded too, which shows where the query lies at the centre.
  const double squared =
      1e-13 +
      2 * (meta_->metric == Metric::angular ? 1 - std::cos(std::min(distance, pi)) : distance);
  if (offset_ == 0) reach = 1;
  const double other = std::clamp(std::sqrt(std::max(reach * reach - squared, 0.0)),
                                  std::abs(1 - offset_), 1 + offset_);
  const double cosine = (reach * reach + other * other - squared) / (2 * reach * other);
  return cosine > -1 ? std::acos(std::min(cosine, 1.0)) : pi;
}

std::size_t Odds::last_level() const {
  return meta_->family == Family::bits ? meta_->dimensions : static_cast<std::size_t>(levels);
}

std::size_t Odds::level_of(double distance, double reach) const {
  const auto last = static_cast<double>(last_level());
  if (meta_->family == Family::bits) return static_cast<std::size_t>(std::min(distance, last));
  double level = distance * levels;
  if (meta_->family == Family::pstable) {
    level = unit_level + 16 * exponent_of(*meta_) * std::log2(distance / meta_->tables.bin_width);
  } else if (meta_->family == Family::hyperplane) {
    level = widest_angle(distance, reach) / pi * levels;
  }
  // Not 0, since rounding may hash equal vectors differently on another processor.
  return static_cast<std::size_t>(std::clamp(std::ceil(level), 1.0, last));
}

double Odds::flip(std::size_t level) const {
  const double share = static_cast<double>(level) / static_cast<double>(last_level());
  if (meta_->family == Family::minhash) return share / 2;
  if (meta_->family != Family::pstable || level == last_level()) return share;
  const auto flips = flips_by_margin(level);
  return std::accumulate(flips.begin(), flips.end(), 0.0) / strata;
}

// A query at the height z above a plane has an item at the angle a on the other side with the
// chance Φ(-z cot a).
std::array<float, Odds::strata> Odds::flips_by_margin(std::size_t level) const {
  if (meta_->family == Family::pstable) return flips_of_bins(exponent_of(*meta_), level);
  const double slope = 1 / std::tan(pi * flip(level)) / std::numbers::sqrt2;
  std::array<float, strata> flips{};
  constexpr std::size_t points = 8;  // At a small angle, the chance falls within the first stratum.
  for (std::size_t i = 0; i < strata * points; ++i) {
    const double above = (1 - (static_cast<double>(i) + 0.5) / (strata * points)) / 2;
    const double height = std::max(query::deviations_for(above) - 0.003, 0.0);
    flips.at(i / points) += static_cast<float>(std::erfc(height * slope) / 2 / points);
  }
  return flips;
}

}  // namespace nearstone::hashing
