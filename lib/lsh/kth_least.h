// The k-th least of the numbers seen so far.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

namespace nearstone::lsh {

class KthLeast {
 public:
  void start(std::size_t k) {
    k_ = k;
    heap_.clear();
    value_ = std::numeric_limits<float>::infinity();
  }

  void offer(float number) {
    if (number >= value_) return;
    if (heap_.size() < k_) {
      heap_.push_back(number);
      if (heap_.size() < k_) return;
      std::make_heap(heap_.begin(), heap_.end());
    } else {
      replace_greatest(number);
    }
    value_ = heap_[0];
  }

  // Infinite until k were seen.
  [[nodiscard]] float value() const { return value_; }

 private:
  void replace_greatest(float number) {
    std::size_t hole = 0;
    for (std::size_t child = 1; child < k_; child = 2 * hole + 1) {
      child += heap_[std::min(child + 1, k_ - 1)] > heap_[child] ? 1 : 0;
      if (heap_[child] <= number) break;
      heap_[hole] = heap_[child];
      hole = child;
    }
    heap_[hole] = number;
  }

  std::size_t k_ = 0;
  std::vector<float> heap_;
  float value_ = 0;
};

}  // namespace nearstone::lsh
