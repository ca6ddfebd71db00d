// The memory that one handle or one build may use, shared out among its parts.
#pragma once

#include <algorithm>
#include <cstddef>

namespace nearstone::storage {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

// Throws Errc::memory_too_small, naming what would do, unless `memory` covers `least` and 16 MiB.
void require_memory(std::size_t memory, std::size_t least);

class Budget {
 public:
  // A budget above the machine's memory shrinks to it.
  explicit Budget(std::size_t memory);

  [[nodiscard]] std::size_t total() const { return total_; }
  [[nodiscard]] std::size_t left() const { return left_; }

  // Reserves as much of `bytes` as is left, and returns that.
  std::size_t take(std::size_t bytes) {
    bytes = std::min(bytes, left_);
    left_ -= bytes;
    return bytes;
  }

 private:
  std::size_t total_;
  std::size_t left_;
};

}  // namespace nearstone::storage
