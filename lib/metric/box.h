// A box as a query.
#pragma once

#include <span>
#include <vector>

#include "storage/meta.h"

namespace nearstone::metric {

class Box {
 public:
  explicit Box(const storage::Meta& meta) : stored_(meta.value_type), metric_(meta.metric) {}

  // Throws unless the corners make a box, naming `row` if there is one.
  void start(Vector min, Vector max, std::optional<std::uint64_t> row = {});

  [[nodiscard]] const double* min() const { return min_.data(); }
  [[nodiscard]] const double* max() const { return max_.data(); }
  // Whether it crosses the antimeridian.
  [[nodiscard]] bool wraps() const { return wraps_; }

  // As a distance: 0 for an item within it, and else infinity.
  void to(std::span<const storage::Bytes> items, double* distances) const;

 private:
  ValueType stored_;
  Metric metric_;
  std::vector<double> min_;
  std::vector<double> max_;
  bool wraps_ = false;
};

}  // namespace nearstone::metric
