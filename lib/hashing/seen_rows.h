// The rows that a search has met, since several tables may hold one.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "lib/hashing/hasher.h"

namespace nearstone::hashing {

class SeenRows {
 public:
  void clear() {
    slots_.assign(std::size_t{1} << first_bits, none);
    shift_ = 32 - first_bits;
    size_ = 0;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool contains(std::uint32_t row) const { return slots_[place_of(row)] == row; }

  // False if it was there.
  bool insert(std::uint32_t row) {
    if (std::exchange(slots_[place_of(row)], row) == row) return false;
    if (++size_ > slots_.size() / 2) grow();
    return true;
  }

 private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};
  static constexpr int first_bits = 9;

  [[nodiscard]] std::size_t place_of(std::uint32_t row) const {
    std::size_t place = spread(row) >> shift_;
    while (slots_[place] != none && slots_[place] != row) place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  void grow() {
    spare_ = slots_;
    slots_.assign(4 * slots_.size(), none);
    shift_ -= 2;
    for (const std::uint32_t row : spare_) {
      if (row != none) slots_[place_of(row)] = row;
    }
  }

  std::vector<std::uint32_t> slots_;
  std::vector<std::uint32_t> spare_;
  int shift_ = 0;
  std::size_t size_ = 0;
};

}  // namespace nearstone::hashing
