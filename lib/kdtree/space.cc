#include "lib/kdtree/space.h"

#include <cmath>
#include <limits>

#include "lib/metric/elements.h"
#include "lib/metric/exact.h"
#include "lib/metric/sphere.h"
#include "lib/metric/values.h"

namespace nearstone::kdtree {
namespace {

using simd::Gauge;

bool needs_sphere(Metric metric) {
  return metric::ignores_length(metric) || metric == Metric::haversine;
}

}  // namespace

void train_space(storage::Meta& meta, std::span<const storage::Record> sample) {
  if (needs_sphere(meta.metric)) return;
  std::vector<double> gaps;
  std::vector<double> value;
  std::vector<double> other;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    metric::widen({sample[i].data(), meta.value_type, meta.dimensions}, value);
    metric::widen(
        {sample[(i + sample.size() / 2) % sample.size()].data(), meta.value_type, meta.dimensions},
        other);
    double gap = 0;
    for (std::size_t d = 0; d < value.size(); ++d)
      gap = std::max(gap, std::abs(value[d] - other[d]));
    if (gap > 0) gaps.push_back(gap);
  }
  if (gaps.empty()) return;
  std::ranges::sort(gaps);
  meta.scale = std::ldexp(1, -std::clamp(std::ilogb(gaps[gaps.size() / 2]), -1000, 1000));
}

Space::Space(const storage::Meta& meta) : meta_(&meta), on_sphere_(needs_sphere(meta.metric)) {
  const Metric metric = metric::simplest(meta.metric, meta.p);
  if (metric == Metric::manhattan) gauge_ = Gauge::sum;
  if (metric == Metric::chebyshev) gauge_ = Gauge::largest;
  if (metric == Metric::minkowski) gauge_ = Gauge::power;
  const auto count = static_cast<float>(dimensions());
  // A logarithm of up to 85 is good to a few of its ulps, and so a power only to those.
  growth_ = 1 + (count + 16) * std::numeric_limits<float>::epsilon() +
            (gauge_ == Gauge::power ? 2e-4F : simd::square_share);
  // A coordinate that was cut makes a gap or its error larger than this. Distances that overflow
  // tie, although their keys differ.
  far_ = key_of_gap(std::min(1e7, std::numeric_limits<double>::max() / 4 * meta.scale));
  // Unit vectors are rounded, and a cosine near 1 keeps only half its digits for the chord. Below
  // the last of these, its allowance would not cover the squares that underflow in float32.
  least_error_ = metric == Metric::cosine ? 1e-9 : on_sphere_ ? 1e-14 : 1e-21;
}

void Space::to_sphere(const double* value, double* point) const {
  if (meta_->metric == Metric::haversine) return metric::to_unit({value[0], value[1]}, point);
  std::memmove(point, value, dimensions() * sizeof(double));
  metric::make_unit({point, dimensions()});
}

template <class ValueAt>
void Space::to_points(ValueType type, std::size_t count, ValueAt value_at, double* points) const {
  metric::visit_type(type, [&]<class Value>(Value /*zero*/) {
    for (std::size_t i = 0; i < count; ++i, points += dimensions()) {
      for (std::size_t d = 0; d < meta_->dimensions; ++d)
        points[d] = metric::element<Value>(value_at(i), d);
      to_point(points, points);
    }
  });
}

void Space::to_points(std::span<const storage::Record> items, double* points) const {
  to_points(
      meta_->value_type, items.size(), [&](std::size_t i) { return items[i].data(); }, points);
}

void Space::to_points(Matrix values, double* points) const {
  to_points(
      values.type, values.rows, [&](std::size_t i) { return values.row(i).data; }, points);
}

void Space::prepare(simd::TreeWalk& walk, const double* point) const {
  walk.dimensions = dimensions();
  walk.point = point;
  // A larger exponent changes a distance by less than `growth`.
  walk.p = static_cast<float>(std::min(meta_->p, 1e6));
  walk.growth = growth_;
  walk.least_error = static_cast<float>(least_error_);
  // A query that was cut may seem near to points that were cut too.
  const bool was_cut = std::any_of(point, point + dimensions(), [](double coordinate) {
    return std::abs(coordinate) > point_limit / 2;
  });
  walk.far = was_cut ? 0 : far_;
}

float Space::key_of(double distance) const {
  if (!on_sphere_) {
    // The product may overflow where its small power would not.
    const bool is_root = gauge_ == Gauge::power && meta_->p < 1;
    return is_root
               ? static_cast<float>(std::pow(distance, meta_->p) * std::pow(meta_->scale, meta_->p))
               : key_of_gap(distance * meta_->scale);
  }
  constexpr float everything = std::numeric_limits<float>::infinity();
  if (meta_->metric == Metric::cosine)
    return distance >= 2 ? everything : static_cast<float>(2 * distance);
  const double angle =
      meta_->metric == Metric::angular ? distance : distance / metric::earth_radius;
  return angle > 3.1416 ? everything : key_of_gap(2 * std::sin(angle / 2));
}

float Space::key_of_gap(double gap) const {
  if (gauge_ == Gauge::squares) return static_cast<float>(gap * gap);
  return static_cast<float>(gauge_ == Gauge::power && meta_->p < 1 ? std::pow(gap, meta_->p) : gap);
}

}  // namespace nearstone::kdtree
