// Tells whether the matches of a filter are spread over a query's buckets as if by chance.
#pragma once

#include <cstddef>

namespace nearstone::lsh {

class Evenness {
 public:
  void add_bucket(std::size_t matches, std::size_t items) {
    const auto count = static_cast<double>(matches);
    ++buckets_;
    matches_ += count;
    items_ += static_cast<double>(items);
    squares_ += count * count / static_cast<double>(items);
  }

  // Pearson's statistic, which by chance is about the number of buckets, is under twice that.
  [[nodiscard]] bool holds() const {
    if (matches_ == items_) return true;
    const double share = matches_ / items_;
    return squares_ - share * matches_ <= (2 * buckets_ + 2) * share * (1 - share);
  }

 private:
  double buckets_ = 0;
  double matches_ = 0;
  double items_ = 0;
  double squares_ = 0;
};

}  // namespace nearstone::lsh
