#include "storage/page_cache.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace nearstone::storage {
namespace {

constexpr std::size_t slot_bytes = sizeof(std::uint64_t);

// Each eviction sweeps the table and waits for readers, so it frees a good share of the ring.
constexpr std::size_t evictions_per_turn = 16;

}  // namespace

Page Page::place(Bytes bytes, char* memory, std::size_t& used, std::size_t alignment) {
  const std::size_t padded = round_up(bytes.size(), 8);
  used = round_up(used + padded, alignment);
  char* data = memory + used - padded;
  std::memcpy(data, bytes.data(), bytes.size());
  return Page({data, bytes.size()});
}

std::size_t PageCache::bytes_to_hold(const ColumnSize& column, std::size_t alignment) {
  return std::bit_ceil(std::max<std::uint64_t>(column.pages, least_slots)) * slot_bytes +
         column.bytes + column.pages * Page::overhead(alignment);
}

PageCache::PageCache(const ColumnSize& column, std::size_t alignment, std::size_t memory)
    : alignment_(alignment) {
  const std::size_t typical =
      column.bytes / std::max<std::uint64_t>(column.pages, 1) + Page::overhead(alignment);
  const bool holds_all = memory >= bytes_to_hold(column, alignment);
  // Pages that share a slot displace each other, so there are spare slots.
  const std::uint64_t wanted = holds_all ? column.pages : 2 * memory / (typical + 4 * slot_bytes);
  const std::size_t slots =
      std::bit_ceil(std::max<std::uint64_t>(std::min(wanted, column.pages), least_slots));
  slot_mask_ = slots - 1;
  slot_bits_ = std::countr_zero(slots);
  offset_shift_ = size_bits + static_cast<int>(std::bit_width(column.pages / slots));
  tag_mask_ = ((std::uint64_t{1} << offset_shift_) - 1) & ~size_mask;
  table_ = Region(slots * slot_bytes);
  const std::size_t addressable = std::size_t{8} << (64 - offset_shift_);
  ring_ = Region(std::min(memory - std::min(memory, table_.size()), addressable));
  capacity_ = holds_all ? column.pages : std::min(ring_.size() / typical, column.pages - 1);
  free_until_ = ring_.size();
}

void PageCache::insert(std::uint32_t number, Bytes page,
                       const std::function<void()>& wait_for_readers) {
  const std::size_t room = page.size() + Page::overhead(alignment_);
  if (room > ring_.size() || page.size() > size_mask) return;
  const std::lock_guard lock(mutex_);
  if (find(number)) return;
  if (used_ + room > ring_.size()) used_ = free_until_ = 0;
  if (used_ + room > free_until_) {
    free_until_ = std::min(used_ + room + ring_.size() / evictions_per_turn, ring_.size());
    for (std::size_t index = 0; index <= slot_mask_; ++index) {
      auto& slot = slot_of(index);
      const std::uint64_t value = slot.load(std::memory_order_relaxed);
      if (value != 0 && offset_in(value) >= used_ && offset_in(value) < free_until_) slot.store(0);
    }
    wait_for_readers();
  }
  const std::size_t offset =
      Page::place(page, ring_.data(), used_, alignment_).data() - ring_.data();
  slot_of(number).store(offset / 8 << offset_shift_ | tag_of(number) | page.size());
}

}  // namespace nearstone::storage
