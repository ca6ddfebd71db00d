#include "storage/page_cache.h"

#include <algorithm>
#include <bit>

namespace nearstone::storage {
namespace {

constexpr std::size_t slot_bytes = sizeof(std::uint64_t);

// Each eviction sweeps the table and waits for readers, so it frees a good share of the ring.
constexpr std::size_t evictions_per_turn = 16;

}  // namespace

Page Page::place(Bytes bytes, char* memory, std::size_t& used, std::size_t alignment) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  const std::size_t padded = round_up(size, 8);
  used = round_up(used + sizeof size + padded, alignment);
  char* data = memory + used - padded;
  std::memcpy(data - sizeof size, &size, sizeof size);
  std::memcpy(data, bytes.data(), size);
  return Page(data);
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
  table_ = Region(slots * slot_bytes);
  ring_ = Region(memory - std::min(memory, table_.size()));
  capacity_ = holds_all ? column.pages : std::min(ring_.size() / typical, column.pages - 1);
  free_until_ = ring_.size();
}

void PageCache::insert(std::uint32_t number, Bytes page,
                       const std::function<void()>& wait_for_readers) {
  const std::size_t room = page.size() + Page::overhead(alignment_);
  if (room > ring_.size()) return;
  const std::lock_guard lock(mutex_);
  if (find(number)) return;
  if (used_ + room > ring_.size()) used_ = free_until_ = 0;
  if (used_ + room > free_until_) {
    free_until_ = std::min(used_ + room + ring_.size() / evictions_per_turn, ring_.size());
    for (std::size_t index = 0; index <= slot_mask_; ++index) {
      auto& slot = slot_of(index);
      const std::size_t offset = offset_in(slot.load(std::memory_order_relaxed));
      // A page's size stands just before its offset.
      if (offset > used_ && offset < free_until_ + 8) slot.store(0);
    }
    wait_for_readers();
  }
  const std::size_t offset = Page::place(page, ring_.data(), used_, alignment_).data() - ring_.data();
  slot_of(number).store(offset / 8 << tag_bits | tag_of(number));
}

}  // namespace nearstone::storage
