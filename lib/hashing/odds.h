// How likely one hash is to differ between two items at a given distance.
#pragma once

#include <array>
#include <cstddef>

#include "storage/meta.h"

namespace nearstone::hashing {

// The p of pstable.
inline double exponent_of(const storage::Meta& meta) {
  return meta.metric == Metric::minkowski ? meta.p : meta.metric == Metric::manhattan ? 1 : 2;
}

// Distances are rounded up to one of a few hundred levels, so that what is worked out for one can
// be kept.
class Odds {
 public:
  static constexpr std::size_t strata = 128;

  explicit Odds(const storage::Meta& meta);

  // The level of every distance that is too great for hashing to help.
  [[nodiscard]] std::size_t last_level() const;
  // `reach` is that of the query, from its Hasher.
  [[nodiscard]] std::size_t level_of(double distance, double reach = 1) const;

  // That one bit of the sketch differs. Under minhash, a whole minimum is twice as likely to.
  [[nodiscard]] double flip(std::size_t level) const;
  // Of hyperplane and pstable: the same for the query's margins, from the least to the greatest in
  // equally likely strata. For a flip() under a half.
  [[nodiscard]] std::array<float, strata> flips_by_margin(std::size_t level) const;

 private:
  [[nodiscard]] double widest_angle(double distance, double reach) const;

  const storage::Meta* meta_;
  double offset_;  // Of the centre from 0.
};

}  // namespace nearstone::hashing
