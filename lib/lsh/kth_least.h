// The k-th least of the numbers seen so far.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "lib/simd/kernels.h"

namespace nearstone::lsh {

class KthLeast {
 public:
  void start(std::size_t k) {
    k_ = k;
    value_ = std::numeric_limits<float>::infinity();
    kept_.assign(k <= simd::few ? simd::few : 0, value_);
  }

  void offer(const simd::Kernels& kernels, std::span<const float> numbers) {
    if (k_ <= simd::few) {
      value_ = kernels.keep_least(kept_.data(), k_, numbers.data(), numbers.size());
      return;
    }
    for (const float number : numbers) {
      if (number < value_) add_to_heap(number);
    }
  }

  // Infinite until k were seen.
  [[nodiscard]] float value() const { return value_; }

 private:
  void add_to_heap(float number) {
    if (kept_.size() < k_) {
      kept_.push_back(number);
      if (kept_.size() < k_) return;
      std::make_heap(kept_.begin(), kept_.end());
    } else {
      std::size_t hole = 0;
      for (std::size_t child = 1; child < k_; child = 2 * hole + 1) {
        child += kept_[std::min(child + 1, k_ - 1)] > kept_[child] ? 1 : 0;
        if (kept_[child] <= number) break;
        kept_[hole] = kept_[child];
        hole = child;
      }
      kept_[hole] = number;
    }
    value_ = kept_[0];
  }

  std::size_t k_ = 0;
  std::vector<float> kept_;  // Sorted if k is small, else a heap.
  float value_ = 0;
};

}  // namespace nearstone::lsh
