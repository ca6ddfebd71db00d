// Decides when a search that calibration does not cover has found enough: one with many hits, or
// one whose filter favours some places, so that its query may lie outside them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "lib/query/effort.h"

namespace nearstone::lsh {

// Buckets come best first, and their yield falls so fast that all those not yet scanned hold fewer
// hits than the later half of those that were.
class Yield {
 public:
  void start(std::size_t k, const query::Effort& effort) {
    k_ = k;
    loss_ = effort.loss;
    patience_ = effort.patience;
    totals_.assign(1, 0);
  }

  void add_bucket(std::size_t likely_hits) { totals_.push_back(totals_.back() + likely_hits); }

  [[nodiscard]] bool calls_for_more(bool are_matches_even) const {
    const std::size_t hits = std::min(totals_.back(), k_);
    const bool is_patient = patience_ > 0 && !are_matches_even;
    if (!is_patient && hits <= query::calibrated_ks.back()) return false;
    const auto early = static_cast<std::size_t>(static_cast<float>(totals_.size() - 1) /
                                                (is_patient ? patience_ : 2));
    const std::size_t late = totals_.back() - totals_[early];
    return static_cast<double>(late) > loss_ * static_cast<double>(hits);
  }

 private:
  std::size_t k_ = 0;
  double loss_ = 0;
  float patience_ = 0;
  std::vector<std::size_t> totals_;  // Before the first bucket, and after each.
};

}  // namespace nearstone::lsh
