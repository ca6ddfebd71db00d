#include "lib/metric/exact.h"

#include <algorithm>
#include <cmath>

#include "lib/metric/values.h"

namespace nearstone::metric {

void ExactDistance::start(Vector query) {
  const simd::Kernels& kernels = simd::kernels();
  kernels_ = &kernels.of(stored_);
  widen(query, query_);
  if (ignores_length(metric_)) {
    // Summed as a stored value's is, so that an item's cosine with itself is exactly 1.
    squared_length_ = kernels.of(query.type).squared_length(query.data, query.dimensions);
  }
}

double ExactDistance::to(const void* value) const {
  if (metric_ == Metric::euclidean) {
    return std::sqrt(kernels_->squared_distance(query_.data(), value, query_.size()));
  }
  const simd::Products products = kernels_->products(query_.data(), value, query_.size());
  if (metric_ == Metric::dot) return 0 - products.with_query;  // Never -0.
  const double cosine = std::clamp(
      products.with_query / std::sqrt(products.with_itself * squared_length_), -1.0, 1.0);
  return metric_ == Metric::cosine ? 1 - cosine : std::acos(cosine);
}

}  // namespace nearstone::metric
