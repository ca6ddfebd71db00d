// Compares one set with many at once, in time for its own tokens and for those that it shares.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/sets/hashed_set.h"

namespace nearstone::sets {

class Postings {
 public:
  static constexpr std::size_t memory_per_token = 48;

  explicit Postings(std::span<const HashedSet> sets);

  // Writes its distance to each. Unless the weights are whole, they are right only to within
  // `weighted_error`.
  void measure(const HashedSet& other, std::span<double> distances) const;
  static constexpr double weighted_error = 1e-7;

 private:
  struct Posting {
    std::uint64_t hash;
    double weight;
    std::uint32_t set;
  };

  std::vector<double> totals_;
  int shift_;
  // The postings whose hashes have the same top bits lie together, and each run has a filter of
  // their lowest five bits.
  struct Run {
    std::uint32_t first = 0;
    std::uint32_t filter = 0;
  };
  std::vector<Run> runs_;
  std::vector<Posting> postings_;
};

}  // namespace nearstone::sets
