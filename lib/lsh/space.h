// Maps values to points: centred, scaled float32 vectors, so that a large offset or a tiny spread
// costs no precision. meta.fbs gives the formula.
#pragma once

#include <algorithm>
#include <span>

#include "lib/metric/exact.h"
#include "lib/metric/values.h"
#include "lib/simd/kernels.h"
#include "storage/meta.h"
#include "storage/spool.h"

namespace nearstone::lsh {

constexpr std::size_t padded_dimensions(std::size_t dimensions) {
  return std::max<std::size_t>(storage::round_up(dimensions, 32), 64);
}

// Whether distances follow from those between points.
inline bool is_euclidean(const storage::Meta& meta) {
  const Metric metric = metric::simplest(meta.metric, meta.p);
  return metric == Metric::euclidean || metric == Metric::dot || metric::ignores_length(metric);
}

// Else the learned family measures all that lie within a calibrated stretch of the Euclidean bound.
inline bool is_stretched(const storage::Meta& meta) {
  return meta.kind == Kind::lsh && meta.family == Family::learned && !is_euclidean(meta);
}

// A point this long may have had a coordinate cut, so distances to it are unknown.
inline constexpr auto unbounded_squared_length =
    static_cast<float>(simd::coordinate_limit * simd::coordinate_limit / 2);

// The value that lies in the middle. Reorders them.
template <class T>
T median(std::span<T> values) {
  std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  return values[values.size() / 2];
}

inline std::size_t space_sample_size(const storage::Meta& meta) {
  return std::min<std::size_t>(255, (1U << 18) / meta.dimensions);
}

// Fills in the origin, scale and rotation of `meta`. Medians keep outliers from moving them.
void train_space(storage::Meta& meta, std::span<const storage::Record> sample);

// A view of those fields of a Meta.
class Space {
 public:
  explicit Space(const storage::Meta& meta) : meta_(&meta) {}

  [[nodiscard]] const storage::Meta& meta() const { return *meta_; }
  [[nodiscard]] std::size_t padded() const { return meta_->padded_dimensions; }

  // Writes padded() coordinates, not yet rotated, and returns the squared length.
  float to_point(const void* value, ValueType type, float* point) const;
  float to_point(const void* stored, float* point) const {
    return to_point(stored, meta_->value_type, point);
  }
  void rotate(float* point) const;

 private:
  const storage::Meta* meta_;
};

}  // namespace nearstone::lsh
