// Keeps pages of one column family in memory, to be found by number without a lock.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <mutex>

#include "storage/meta.h"
#include "storage/region.h"

namespace nearstone::storage {

// A page in memory, preceded by its 4-byte size. Holding or copying one touches no memory.
class Page {
 public:
  Page() = default;
  explicit Page(const char* data) : data_(data) {}

  // The most that a page takes beyond its size.
  static constexpr std::size_t overhead(std::size_t alignment) { return alignment + 12; }

  // Copies `bytes` into `memory` at or after `used`, which it moves on. The copy starts at a
  // multiple of 8 and, with its padding, ends at a multiple of `alignment`.
  static Page place(Bytes bytes, char* memory, std::size_t& used, std::size_t alignment);

  explicit operator bool() const { return data_ != nullptr; }
  [[nodiscard]] const char* data() const { return data_; }
  [[nodiscard]] Bytes bytes() const {
    std::uint32_t size = 0;
    std::memcpy(&size, data_ - sizeof size, sizeof size);
    return {data_, size};
  }

  // Asks the processor for its size and its first bytes, if there is a page.
  void prefetch(std::size_t bytes) const {
    if (data_ != nullptr) storage::prefetch(data_ - sizeof(std::uint32_t), bytes + sizeof(std::uint32_t));
  }

 private:
  const char* data_ = nullptr;
};

// Pages lie in one ring of memory, and the oldest give way to new ones, so the cache neither
// fragments nor outgrows its size. A table indexed by the number's low bits points into the ring.
class PageCache {
 public:
  // The memory with which no page of such a column ever gives way.
  static std::size_t bytes_to_hold(const ColumnSize& column, std::size_t alignment);

  PageCache(const ColumnSize& column, std::size_t alignment, std::size_t memory);

  // How many pages of average size it holds.
  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }

  [[nodiscard]] Page find(std::uint32_t number) const {
    const std::uint64_t slot = slot_of(number).load();
    if (slot == 0 || (slot & tag_mask) != tag_of(number)) return {};
    return Page(ring_.data() + offset_in(slot));
  }

  void prefetch_slot(std::uint32_t number) const { __builtin_prefetch(&slot_of(number)); }

  // Before memory is reused, its pages leave the table and `wait_for_readers` is called, which must
  // return only when no reader still uses a page that it found earlier.
  void insert(std::uint32_t number, Bytes page, const std::function<void()>& wait_for_readers);

 private:
  // A slot is the page's offset in units of 8, above the number without its low 8 bits, which the
  // slot's position gives.
  static constexpr int tag_bits = 24;
  static constexpr std::uint64_t tag_mask = (1U << tag_bits) - 1;
  static constexpr std::size_t least_slots = 256;
  static std::uint64_t tag_of(std::uint32_t number) { return number / least_slots; }
  static std::size_t offset_in(std::uint64_t slot) { return (slot >> tag_bits) * 8; }

  [[nodiscard]] std::atomic<std::uint64_t>& slot_of(std::uint32_t number) const {
    return reinterpret_cast<std::atomic<std::uint64_t>*>(table_.data())[number & slot_mask_];
  }

  std::size_t alignment_;
  std::size_t slot_mask_;
  std::uint64_t capacity_;
  Region table_;
  Region ring_;

  alignas(64) std::mutex mutex_;  // Apart from what readers use.
  // No page in the table overlaps the ring between these two offsets.
  std::size_t used_ = 0;
  std::size_t free_until_;
};

}  // namespace nearstone::storage
