// Checks that two columns state the same facts, in constant memory and in any order.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "storage/hash.h"
#include "storage/keys.h"

namespace nearstone::maintain {

// It sums hashes, so a difference goes unnoticed with a chance of 2^-64.
class Ledger {
 public:
  using Fact = std::initializer_list<std::uint64_t>;

  void claim(Fact fact, std::uint64_t times = 1) { balance_ += times * hash_of(fact); }
  void confirm(Fact fact) { balance_ -= hash_of(fact); }
  [[nodiscard]] bool is_balanced() const { return balance_ == 0; }

 private:
  static std::uint64_t hash_of(Fact fact) {
    return storage::hash_of(storage::bytes_of(fact.begin(), fact.size()));
  }

  std::uint64_t balance_ = 0;
};

}  // namespace nearstone::maintain
