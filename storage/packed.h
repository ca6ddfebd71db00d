// Strings of bytes that lie one after another in a page.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "storage/keys.h"

namespace nearstone::storage {

class Packed {
 public:
  Packed() = default;
  // Without `ends`, all have one length.
  Packed(Bytes bytes, std::span<const std::uint32_t> ends, std::uint32_t count)
      : bytes_(bytes),
        ends_(ends),
        count_(count),
        stride_(static_cast<std::uint32_t>(bytes.size()) / std::max(count, 1U)) {}

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] std::span<const std::uint32_t> ends() const { return ends_; }
  [[nodiscard]] std::uint32_t size() const { return count_; }

  Bytes operator[](std::size_t i) const {
    if (ends_.empty()) return {bytes_.data() + i * stride_, stride_};
    return {bytes_.data() + (i == 0 ? 0 : ends_[i - 1]), bytes_.data() + ends_[i]};
  }

  // Whether all lie within the bytes, and have at least this length.
  [[nodiscard]] bool is_sound(std::size_t least) const {
    if (ends_.empty()) return stride_ >= least;
    std::size_t start = 0;
    for (const std::uint32_t end : ends_) {
      if (end < start + least) return false;
      start = end;
    }
    return ends_.size() == count_ && start == bytes_.size();
  }

 private:
  Bytes bytes_;
  std::span<const std::uint32_t> ends_;
  std::uint32_t count_ = 0;
  std::uint32_t stride_ = 0;
};

class Packer {
 public:
  void reserve(std::size_t count, std::size_t bytes) {
    ends_.reserve(count);
    bytes_.reserve(bytes);
  }
  void add(Bytes bytes) {
    even_ = ends_.empty() || (even_ && bytes.size() == ends_[0]);
    bytes_ += bytes;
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
  [[nodiscard]] Packed view() const {
    return {bytes_, std::span(ends_).first(even_ ? 0 : ends_.size()),
            static_cast<std::uint32_t>(ends_.size())};
  }

 private:
  std::string bytes_;
  std::vector<std::uint32_t> ends_;
  bool even_ = true;
};

}  // namespace nearstone::storage
