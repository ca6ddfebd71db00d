// The exact distance from one query to stored values.
#pragma once

#include <span>
#include <vector>

#include "lib/simd/kernels.h"
#include "storage/meta.h"

namespace nearstone::metric {

// Minkowski with the exponent 1 or 2 is a metric that needs no powers.
constexpr Metric simplest(Metric metric, double p) {
  if (metric != Metric::minkowski) return metric;
  return p == 1 ? Metric::manhattan : p == 2 ? Metric::euclidean : metric;
}

// Every reported distance comes from here, so a query and an item always give the same number. No
// step overflows or underflows unless the distance itself does.
class ExactDistance {
 public:
  explicit ExactDistance(const storage::Meta& meta)
      : metric_(simplest(meta.metric, meta.p)),
        p_(meta.p),
        stored_(meta.value_type),
        kernels_(is_dense(stored_) ? &simd::kernels().of(stored_) : nullptr),
        count_bits_(simd::kernels().count_bits) {}

  // The query has passed a Converter, or is a hashed set. Unless it is dense, it must stay in
  // place.
  void start(Vector query);

  // Under cosine and angular, it may have another length.
  [[nodiscard]] std::span<const double> query() const { return query_; }

  // Only the value that begins each item is read, and it needs no alignment.
  void to(std::span<const storage::Bytes> items, double* distances) const;

 private:
  template <class Value>
  void measure(std::span<const storage::Bytes> items, double* distances) const;
  [[nodiscard]] double by_tokens(storage::Bytes item) const;
  [[nodiscard]] double by_direction(const void* value) const;

  Metric metric_;
  double p_;
  ValueType stored_;
  const simd::ValueKernels* kernels_;
  decltype(simd::Kernels::count_bits) count_bits_;
  std::vector<double> query_;
  storage::Bytes tokens_;  // In its place, bits or a hashed set.
  double squared_length_ = 0;
};

}  // namespace nearstone::metric
