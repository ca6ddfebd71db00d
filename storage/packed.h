// Strings of bytes that lie one after another in a page.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "storage/keys.h"

namespace nearstone::storage {

struct Packed {
  Bytes operator[](std::size_t i) const {
    if (ends == nullptr) return {data + i * stride, stride};
    return {data + (i == 0 ? 0 : ends[i - 1]), data + ends[i]};
  }
  // Of at least one.
  [[nodiscard]] Bytes all() const { return {data, (*this)[count - 1].end()}; }

  // Whether they fill these arrays of a page, and each has at least `least` bytes.
  [[nodiscard]] bool fill(Bytes bytes, std::span<const std::uint32_t> all_ends,
                          std::size_t least) const {
    if (ends == nullptr) return stride >= least && std::size_t{stride} * count == bytes.size();
    std::size_t start = 0;
    for (const std::uint32_t end : all_ends) {
      if (end < start + least) return false;
      start = end;
    }
    return all_ends.size() == count && start == bytes.size();
  }

  const char* data = nullptr;
  const std::uint32_t* ends = nullptr;  // Null if all have the length `stride`.
  std::uint32_t count = 0;
  std::uint32_t stride = 0;
};

class Packer {
 public:
  void reserve(std::size_t count, std::size_t bytes) {
    ends_.reserve(count);
    bytes_.reserve(bytes);
  }
  void add(Bytes bytes) { add({bytes}); }
  // One string, of these pieces.
  void add(std::initializer_list<Bytes> pieces) {
    const std::size_t start = bytes_.size();
    for (const Bytes piece : pieces) bytes_ += piece;
    even_ = ends_.empty() || (even_ && bytes_.size() - start == ends_[0]);
    ends_.push_back(bytes_.size());
  }
  void clear() {
    bytes_.clear();
    ends_.clear();
  }

  // In a page.
  [[nodiscard]] std::size_t bytes() const {
    return bytes_.size() + (even_ ? 0 : ends_.size() * sizeof(std::uint32_t));
  }
  // Of at least one.
  [[nodiscard]] Packed view() const {
    return {bytes_.data(), even_ ? nullptr : ends_.data(), static_cast<std::uint32_t>(ends_.size()),
            even_ ? ends_[0] : 0};
  }

 private:
  std::string bytes_;
  std::vector<std::uint32_t> ends_;
  bool even_ = true;
};

}  // namespace nearstone::storage
