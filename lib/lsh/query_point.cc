#include "lib/lsh/query_point.h"

#include <cmath>
#include <numbers>

namespace nearstone::lsh {
namespace {

// Covers the float32 rounding of a point, of its rotation and of the sums over it.
constexpr float rounding = 2e-6F;

}  // namespace

QueryPoint::QueryPoint(const Space& space)
    : space_(space), point_(space.padded()), zero_(is_dot() ? space.padded() : 0) {}

bool QueryPoint::start(Vector query) {
  kernels_ = &simd::kernels();
  if (!is_dot()) {
    squared_length_ = space_.to_point(query.data, query.type, point_.data());
    slack_ = rounding * std::sqrt(squared_length_) + 1e-12F;
    return squared_length_ < unbounded_squared_length;
  }
  const simd::Products products =
      kernels_->of(query.type).products(space_.meta().origin.data(), query.data, query.dimensions);
  length_ = std::sqrt(products.with_itself);
  with_origin_ = products.with_query;
  squared_length_ = 1;
  std::fill(point_.begin(), point_.end(), 0.0F);
  if (length_ == 0) return false;
  const auto* values = static_cast<const float*>(query.data);
  std::transform(values, values + query.dimensions, point_.begin(),
                 [factor = 1 / length_](float value) { return value * factor; });
  return true;
}

void QueryPoint::start_filing(std::span<const float> point) {
  kernels_ = &simd::kernels();
  is_filing_ = true;
  point_.assign(point.begin(), point.end());
}

float QueryPoint::score_of(double distance) const {
  const double scale = space_.meta().scale;
  // The exact distance is rounded too, which shows where it is large beside the data's spread.
  constexpr double exact_rounding = 1e-13;
  double squared = 0;
  switch (space_.meta().metric) {
    case Metric::dot:
      return widen(static_cast<float>(
          (distance + with_origin_ + exact_rounding * std::abs(with_origin_)) * scale / length_));
    case Metric::cosine: squared = 2 * (distance + exact_rounding); break;
    case Metric::angular:
      squared = 2 * (1 - std::cos(std::min(distance, std::numbers::pi)) + exact_rounding);
      break;
    default: squared = distance * distance;
  }
  return widen(static_cast<float>(squared * scale * scale));
}

double QueryPoint::distance_of(float score) const {
  const double scale = space_.meta().scale;
  const double squared = score / scale / scale;
  switch (space_.meta().metric) {
    case Metric::dot: return score * length_ / scale - with_origin_;
    case Metric::cosine: return squared / 2;
    case Metric::angular: return 2 * std::asin(std::min(std::sqrt(squared) / 2, 1.0));
    default: return std::sqrt(squared);
  }
}

float QueryPoint::widen(float score) const {
  if (is_dot()) return score * (score > 0 ? 1 + rounding : 1 - rounding) + rounding;
  const float distance = std::sqrt(std::max(score, 0.0F)) * (1 + rounding) + slack_;
  return distance * distance;
}

Frame QueryPoint::frame(const float* centre, std::int8_t* bytes) const {
  const simd::Rounded rounded = kernels_->round_difference(
      point_.data(), is_dot() ? zero_.data() : centre, point_.size(), bytes);
  return {is_dot() ? -kernels_->dot(point_.data(), centre, point_.size()) : rounded.squared_length,
          std::sqrt(rounded.squared_length), rounded.step, 7.5F * static_cast<float>(rounded.sum)};
}

}  // namespace nearstone::lsh
