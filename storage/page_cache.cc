#include "storage/page_cache.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "storage/budget.h"
#include "storage/patch.h"

namespace nearstone::storage {
namespace {

constexpr std::size_t slot_bytes = sizeof(std::uint64_t);

// Each eviction sweeps the table and waits for readers, so it frees a good share of the ring.
constexpr std::size_t evictions_per_turn = 16;
constexpr std::size_t rooms_per_doubling = 8;
// Of the patched pages that outgrow their room in one update, any more are forgotten.
constexpr std::size_t most_moved_bytes = 4 * mib;
constexpr std::size_t most_left_rooms = 1024;

}  // namespace

Page Page::place(Bytes bytes, char* memory, std::size_t& used, std::size_t alignment) {
  const std::size_t padded = round_up(bytes.size(), 8);
  used = round_up(used + padded, alignment);
  char* data = memory + used - padded;
  std::memcpy(data, bytes.data(), bytes.size());
  return Page({data, bytes.size()});
}

std::size_t PageCache::bytes_to_hold(const ColumnSize& column, Layout layout) {
  return std::bit_ceil(std::max<std::uint64_t>(column.pages, least_slots)) * slot_bytes +
         column.bytes + (layout.leaves_room ? column.bytes / rooms_per_doubling : 0) +
         column.pages * Page::overhead(layout.alignment);
}

PageCache::PageCache(const ColumnSize& column, Layout layout, std::size_t memory,
                     WaitForReaders wait_for_readers)
    : layout_(layout),
      holds_all_(memory >= bytes_to_hold(column, layout)),
      wait_for_readers_(std::move(wait_for_readers)) {
  const std::size_t average = column.bytes / std::max<std::uint64_t>(column.pages, 1);
  const std::size_t typical = average + Page::overhead(layout.alignment) +
                              (layout.leaves_room ? average / rooms_per_doubling / 2 : 0);
  // Pages that share a slot displace each other, so there are spare slots.
  const std::uint64_t wanted = holds_all_ ? column.pages : 2 * memory / (typical + 4 * slot_bytes);
  const std::size_t slots =
      std::bit_ceil(std::max<std::uint64_t>(std::min(wanted, column.pages), least_slots));
  slot_mask_ = slots - 1;
  slot_bits_ = std::countr_zero(slots);
  offset_shift_ = size_bits + static_cast<int>(std::bit_width(column.pages / slots));
  tag_mask_ = ((std::uint64_t{1} << offset_shift_) - 1) & ~size_mask;
  table_ = Region(slots * slot_bytes);
  const std::size_t addressable = std::size_t{8} << (64 - offset_shift_);
  ring_ = Region(std::min(memory - std::min(memory, table_.size()), addressable));
  capacity_ = holds_all_ ? column.pages : std::min(ring_.size() / typical, column.pages - 1);
  free_until_ = ring_.size();
}

std::size_t PageCache::room_for(std::size_t bytes) const {
  const std::size_t step = layout_.leaves_room ? std::bit_floor(bytes) / rooms_per_doubling : 0;
  const std::size_t unit = std::max(layout_.alignment, step);
  return (bytes + unit - 1) & -unit;
}

void PageCache::enter(std::size_t room, std::uint32_t number, std::size_t bytes) {
  slot_of(number).store((room + lead_of(bytes)) / 8 << offset_shift_ | tag_of(number) | bytes);
}

void PageCache::put(std::size_t room, std::uint32_t number, Bytes page) {
  copy_bytes(page, ring_.data() + room + lead_of(page.size()));
  enter(room, number, page.size());
}

bool PageCache::patch_in_place(std::size_t room, std::uint32_t number, std::size_t bytes,
                               Bytes patch) {
  const auto stays = [this, old = bytes](std::size_t size) {
    return room_for(size) == room_for(old) && lead_of(size) == lead_of(old) && size <= size_mask;
  };
  if (!apply_in_place(ring_.data() + room + lead_of(bytes), bytes, patch, stays)) return false;
  enter(room, number, bytes);
  return true;
}

void PageCache::evict(std::size_t first, std::size_t end) {
  for (std::size_t index = 0; index <= slot_mask_; ++index) {
    auto& slot = slot_of(index);
    const std::uint64_t value = slot.load(std::memory_order_relaxed);
    const std::size_t start = offset_in(value) - lead_of(value & size_mask);
    if (value != 0 && start >= first && start < end) slot.store(0);
  }
  std::erase_if(left_rooms_,
                [&](const auto& room) { return room.second >= first && room.second < end; });
  wait_for_readers_();
}

void PageCache::append(std::uint32_t number, Bytes page) {
  const std::size_t room = room_for(page.size());
  if (room > ring_.size() || page.size() > size_mask || is_closed_) return;
  if (const auto left = left_rooms_.find(room); left != left_rooms_.end())
    return put(left_rooms_.extract(left).mapped(), number, page);
  if (used_ + room > free_until_) {
    if (pins_ > 0) return;
    if (used_ + room > ring_.size()) used_ = 0;
    free_until_ = std::min(used_ + room + ring_.size() / evictions_per_turn, ring_.size());
    evict(used_, free_until_);
  }
  put(std::exchange(used_, used_ + room), number, page);
}

void PageCache::insert(std::uint32_t number, Bytes page, const std::function<bool()>& is_current) {
  if (ring_.size() == 0) return;
  const std::lock_guard lock(mutex_);
  if (!find(number) && is_current()) append(number, page);
}

void PageCache::update(std::span<const PageChange> changes, std::uint64_t admitted) {
  const std::lock_guard lock(mutex_);
  std::vector<Page> old_pages;
  old_pages.reserve(changes.size());
  for (const PageChange& change : changes) {
    if (old_pages.emplace_back(find(change.number))) slot_of(change.number).store(0);
  }
  if (std::ranges::any_of(old_pages, &Page::operator bool)) wait_for_readers_();

  // Appending may evict the old pages, so it comes last.
  std::vector<std::pair<std::uint32_t, std::string>> moved;
  std::size_t moved_bytes = 0;
  std::string patched;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const Bytes old = old_pages[i].bytes();
    const auto [column, number, bytes, is_patch] = changes[i];
    if (old.empty()) continue;
    const std::size_t start = old.data() - ring_.data() - lead_of(old.size());
    if (is_patch && pins_ == 0 && patch_in_place(start, number, old.size(), bytes)) continue;
    const bool is_known = !bytes.empty() && (!is_patch || apply_patch(old, bytes, patched));
    const Bytes page = is_patch ? patched : bytes;

    const std::size_t room = room_for(old.size());
    if (is_known && pins_ == 0 && room_for(page.size()) == room && page.size() <= size_mask) {
      put(start, number, page);
      continue;
    }
    if (is_known && is_patch && (moved_bytes += page.size()) <= most_moved_bytes)
      moved.emplace_back(number, page);
    if (pins_ == 0 && left_rooms_.size() < most_left_rooms) left_rooms_.emplace(room, start);
  }
  for (const auto& [number, page] : moved) append(number, page);
  for (const auto& [column, number, bytes, is_patch] : changes) {
    if (!is_patch && !bytes.empty() && number < admitted && !find(number)) append(number, bytes);
  }
}

void PageCache::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  evict(0, ring_.size());
  table_.give_back();
  if (pins_ == 0) ring_.give_back();
}

PageCache::Pin::Pin(PageCache& cache) : cache_(&cache) {
  const std::lock_guard lock(cache.mutex_);
  ++cache.pins_;
}

}  // namespace nearstone::storage
