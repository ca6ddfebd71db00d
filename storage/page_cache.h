// Keeps pages of one column family in memory, to be found by number without a lock.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <span>

#include "storage/meta.h"
#include "storage/region.h"

namespace nearstone::storage {

// A page in memory, or none.
class Page {
 public:
  Page() = default;
  explicit Page(Bytes bytes) : bytes_(bytes) {}

  // The most that a page takes beyond its size.
  static constexpr std::size_t overhead(std::size_t alignment) { return alignment - 1; }

  // Copies `bytes` into `memory` at or after `used`, which it moves on. The copy starts at a
  // multiple of 8 and, with its padding, ends at a multiple of `alignment`.
  static Page place(Bytes bytes, char* memory, std::size_t& used, std::size_t alignment);

  explicit operator bool() const { return !bytes_.empty(); }
  [[nodiscard]] const char* data() const { return bytes_.data(); }
  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

struct PageChange {
  Column column;
  std::uint32_t number;
  Bytes bytes{};  // Empty if it is not known what the page has become.
  bool is_patch = false;
};

// Pages lie in one ring of memory, and the oldest give way to new ones, so the cache neither
// fragments nor outgrows its size. A table indexed by the number's low bits points into the ring.
class PageCache {
 public:
  // Before memory is reused, its pages leave the table and this is called, which must return only
  // when no reader still uses a page that it found earlier.
  using WaitForReaders = std::function<void()>;

  struct Layout {
    std::size_t alignment;
    bool leaves_room = false;   // For each page to grow a little where it lies,
    bool grows_at_end = false;  // and whether that room follows it. Else its end stays aligned.
  };

  // The memory with which no page of such a column gives way before some have moved.
  static std::size_t bytes_to_hold(const ColumnSize& column, Layout layout);

  // No page has a number of `column.pages` or more.
  PageCache(const ColumnSize& column, Layout layout, std::size_t memory,
            WaitForReaders wait_for_readers);

  [[nodiscard]] bool holds_all() const { return holds_all_; }
  // How many pages of average size it holds.
  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }

  [[nodiscard]] Page find(std::uint32_t number) const {
    const std::uint64_t slot = slot_of(number).load();
    if ((slot & tag_mask_) != tag_of(number)) return {};
    return Page({ring_.data() + offset_in(slot), slot & size_mask});
  }

  void prefetch_slot(std::uint32_t number) const { __builtin_prefetch(&slot_of(number)); }

  // Does nothing unless the page `is_current` at a moment when no update() runs.
  void insert(std::uint32_t number, Bytes page, const std::function<bool()>& is_current);
  // Brings the pages that it holds up to date or forgets them, and takes whole ones that are new
  // if their numbers are below `admitted`.
  void update(std::span<const PageChange> changes, std::uint64_t admitted);
  // Gives its memory back, and holds nothing from here on.
  void close();

  // While one exists no memory is reused, so what is found stays valid without holding up others.
  class Pin {
   public:
    explicit Pin(PageCache& cache);
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() { --cache_->pins_; }

   private:
    PageCache* cache_;
  };

 private:
  // From its low bits up, a slot holds the page's size (0 if there is none), the bits of its number
  // that the slot's position does not give, and its offset in units of 8. So finding a page touches
  // none of its memory.
  static constexpr int size_bits = 22;
  static constexpr std::uint64_t size_mask = (1U << size_bits) - 1;
  static constexpr std::size_t least_slots = 256;
  [[nodiscard]] std::uint64_t tag_of(std::uint64_t number) const {
    return number >> slot_bits_ << size_bits;
  }
  [[nodiscard]] std::size_t offset_in(std::uint64_t slot) const {
    return (slot >> offset_shift_) * 8;
  }

  [[nodiscard]] std::atomic<std::uint64_t>& slot_of(std::uint32_t number) const {
    return reinterpret_cast<std::atomic<std::uint64_t>*>(table_.data())[number & slot_mask_];
  }

  [[nodiscard]] std::size_t room_for(std::size_t bytes) const;
  // Where in its room a page of this size begins.
  [[nodiscard]] std::size_t lead_of(std::size_t bytes) const {
    return layout_.grows_at_end ? 0 : room_for(bytes) - round_up(bytes, 8);
  }
  void enter(std::size_t room, std::uint32_t number, std::size_t bytes);
  void put(std::size_t room, std::uint32_t number, Bytes page);
  bool patch_in_place(std::size_t room, std::uint32_t number, std::size_t bytes, Bytes patch);
  void append(std::uint32_t number, Bytes page);
  void evict(std::size_t first, std::size_t end);

  Layout layout_;
  std::size_t slot_mask_;
  int slot_bits_;
  int offset_shift_;
  std::uint64_t tag_mask_;
  bool holds_all_;
  std::uint64_t capacity_;
  Region table_;
  Region ring_;
  WaitForReaders wait_for_readers_;

  alignas(64) std::mutex mutex_;  // Apart from what readers use.
  // No page in the table has its room in the ring between these two offsets.
  std::size_t used_ = 0;
  std::size_t free_until_;
  // Rooms that pages have moved out of, by size, since fresh memory is slow.
  std::multimap<std::size_t, std::size_t> left_rooms_;
  std::atomic<std::size_t> pins_{0};
  bool is_closed_ = false;
};

}  // namespace nearstone::storage
