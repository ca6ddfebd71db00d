// A query among the points, where a *score* stands in for the distance and orders items alike: the
// squared distance between points, or under `dot` minus their product with the query's direction.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/lsh/space.h"
#include "lib/simd/kernels.h"

namespace nearstone::lsh {

// The standard error of an estimate, in units of the entry's gain times the frame's length. That
// of a sketch is RaBitQ's (Gao and Long, 2024) for a random rotation; both include the rounding of
// the query.
inline constexpr float sketch_error = 0.62F;
inline constexpr float code_error = 0.33F;

// What turns the gain of an entry into that for a squared distance, which has the product twice.
inline float distance_gain(const storage::Meta& meta) { return meta.metric == Metric::dot ? 2 : 1; }

// The query as seen from one page's centre: the `base` and `u` of pages.fbs.
struct Frame {
  float base;
  float length;  // Of u.
  float step;    // u is about this times its bytes.
  float shift;   // What the codes' being unsigned adds to a product with the bytes.

  [[nodiscard]] float estimate(float offset, float gain, std::int32_t product) const {
    return base + offset - gain * step * (static_cast<float>(product) - shift);
  }
};

class QueryPoint {
 public:
  explicit QueryPoint(const Space& space);

  // The query is float32. False if scores cannot order the items for it: it lies absurdly far out,
  // or is zero under `dot`.
  bool start(Vector query);
  // From a rotated point, to be scored by its squared distance whatever the metric.
  void start_filing(std::span<const float> point);
  // Frames need the point rotated.
  void rotate() { space_.rotate(point_.data()); }

  [[nodiscard]] bool is_filing() const { return is_filing_; }
  [[nodiscard]] bool is_dot() const { return space_.meta().metric == Metric::dot && !is_filing_; }
  [[nodiscard]] std::span<const float> point() const { return point_; }
  [[nodiscard]] float squared_length() const { return squared_length_; }
  [[nodiscard]] const simd::Kernels& kernels() const { return *kernels_; }

  // No item at this distance or less has a higher score.
  [[nodiscard]] float score_of(double distance) const;
  // About the reverse.
  [[nodiscard]] double distance_of(float score) const;
  // Raises a score by what rounding to float32 can have taken from it.
  [[nodiscard]] float widen(float score) const;

  // `bytes` is as simd::Rounded describes.
  Frame frame(const float* centre, std::int8_t* bytes) const;

 private:
  Space space_;
  bool is_filing_ = false;
  const simd::Kernels* kernels_ = nullptr;
  std::vector<float> point_;
  std::vector<float> zero_;
  float squared_length_ = 0;
  float slack_ = 0;
  // Under `dot`, of the query as given.
  double length_ = 0;
  double with_origin_ = 0;
};

}  // namespace nearstone::lsh
