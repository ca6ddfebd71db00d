// The exact distance from one query to stored values.
#pragma once

#include <vector>

#include "lib/simd/kernels.h"
#include "nearstone/options.h"

namespace nearstone::metric {

// Every reported distance comes from here, so a query and an item always give the same number.
class ExactDistance {
 public:
  ExactDistance(Metric metric, ValueType stored) : metric_(metric), stored_(stored) {}

  // The query is float32, and has passed a Converter.
  void start(Vector query);

  [[nodiscard]] double to(const void* value) const;

 private:
  Metric metric_;
  ValueType stored_;
  const simd::ValueKernels* kernels_ = nullptr;
  std::vector<double> query_;
  double squared_length_ = 0;
};

}  // namespace nearstone::metric
