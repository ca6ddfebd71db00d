// Maps values to the points that a kdtree files, and distances to the keys that it compares.
#pragma once

#include <span>

#include "lib/simd/tree.h"
#include "storage/meta.h"
#include "storage/spool.h"

namespace nearstone::kdtree {

// Sums and differences of such coordinates stay finite.
inline constexpr double point_limit = 1e300;

// Sets the scale so that typical points lie about 1 apart, in the middle of float32's range.
void train_space(storage::Meta& meta, std::span<const storage::Record> sample);

// Under cosine, angular and haversine, points are unit vectors, and distance grows with the chord.
class Space {
 public:
  explicit Space(const storage::Meta& meta);

  [[nodiscard]] const storage::Meta& meta() const { return *meta_; }
  [[nodiscard]] std::size_t dimensions() const { return meta_->point_dimensions(); }
  [[nodiscard]] simd::Gauge gauge() const { return gauge_; }

  [[nodiscard]] bool is_on_sphere() const { return on_sphere_; }

  // Unless it is on the sphere, a coordinate of a point follows from that of its value.
  [[nodiscard]] double scaled(double value) const {
    return std::clamp(value * meta_->scale, -point_limit, point_limit);
  }
  // The two may be the same memory.
  void to_point(const double* value, double* point) const {
    if (on_sphere_) return to_sphere(value, point);
    for (std::size_t d = 0; d < meta_->dimensions; ++d) point[d] = scaled(value[d]);
  }
  void to_points(std::span<const storage::Record> items, double* points) const;
  void to_points(Matrix values, double* points) const;

  // Sets what the kernels need to know of the metric and of this point.
  void prepare(simd::TreeWalk& walk, const double* point) const;
  // Right to well within the walk's allowance for error.
  [[nodiscard]] float key_of(double distance) const;

 private:
  template <class ValueAt>
  void to_points(ValueType type, std::size_t count, ValueAt value_at, double* points) const;
  void to_sphere(const double* value, double* point) const;
  [[nodiscard]] float key_of_gap(double gap) const;

  const storage::Meta* meta_;
  simd::Gauge gauge_ = simd::Gauge::squares;
  bool on_sphere_;
  float growth_;
  float far_;
  double least_error_;
};

}  // namespace nearstone::kdtree
