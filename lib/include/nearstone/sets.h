// Sets of tokens, as values to store or to search for.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "nearstone/values.h"

namespace nearstone {

// String tokens are UTF-8, and are compared as they are. Under jaccard a repeated token counts
// once, and under weighted_jaccard each time.
class Set {
 public:
  Set() = default;
  Set(std::initializer_list<Token> tokens);

  void add(std::string_view token);
  void add(std::int64_t token);
  void clear() { bytes_.clear(); }

  // A copy of these can stand for the set in a Matrix.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  operator Vector() const { return {bytes_.data(), ValueType::set, bytes_.size()}; }

 private:
  std::string bytes_;
};

inline constexpr double max_weight = 1e290;

// For weighted_jaccard. Weights are from 0 to max_weight, and those of a repeated token add up.
class WeightedSet {
 public:
  WeightedSet() = default;
  WeightedSet(std::initializer_list<std::pair<Token, double>> tokens);

  void add(std::string_view token, double weight);
  void add(std::int64_t token, double weight);
  void clear() { bytes_.clear(); }

  // The bytes() of a Set may stand among these in a Matrix of the type `weights`.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  operator Vector() const { return {bytes_.data(), ValueType::weights, bytes_.size()}; }

 private:
  std::string bytes_;
};

}  // namespace nearstone
