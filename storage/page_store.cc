#include "storage/page_store.h"

#include <fmt/core.h>

#include <algorithm>

#include <utility>

#include "storage/damage.h"

namespace nearstone::storage {
namespace {

// So many pages are on their way from memory while one is visited.
constexpr std::size_t look_ahead = 8;

// RocksDB reads a whole block for the smallest value.
std::size_t room_to_fetch(std::size_t bytes) {
  return std::max<std::size_t>(bytes + Page::overhead(64), 4 * kib);
}

std::size_t fetch_buffer_bytes(std::span<const ColumnSize> sizes) {
  std::size_t bytes = 512 * kib;
  for (const ColumnSize& size : sizes) bytes = std::max(bytes, room_to_fetch(size.largest));
  return bytes;
}

std::uint64_t key_of(Column column, std::uint32_t number) {
  return index_of(column) << 32 | number;
}

}  // namespace

void PageStore::throw_malformed(Column column, std::uint32_t number) const {
  database_.throw_damaged(fmt::format("entry {} of \"{}\" is malformed", number, name_of(column)));
}

void PageStore::check(Column column, std::uint32_t number, Bytes page) const {
  if (page.size() > meta_->size(column).largest || !is_sound(column, page, *meta_))
    throw_malformed(column, number);
}

void PageStore::count_read(std::uint64_t pages, std::uint64_t bytes) {
  counters_->pages_read.fetch_add(pages, std::memory_order_relaxed);
  counters_->bytes_read.fetch_add(bytes, std::memory_order_relaxed);
}

void PageStore::preload() {
  for (const Column column : paged_columns) {
    scan(column, 0, resident_pages(column),
         [&](std::uint32_t number, Bytes page) { admit(column, number, page); });
  }
}

void PageStore::load_root() {
  if (meta_->count == 0 || meta_->has_tables()) return;
  // A damaged index must open, to be dumped. A query will meet the damage again.
  damage_in([&] { admit(Column::nodes, meta_->root, read(Column::nodes, meta_->root)); });
}

void PageStore::scan(Column column, std::uint64_t first, std::uint64_t end,
                     const PageVisitor& visit) {
  const bool fits = caches_->of(column).holds_all();
  if (fits && first < end) {
    const PageCache::Pin pin(caches_->of(column));
    for (Page page; first < end && (page = caches_->find(column, first, meta_->version)); ++first) {
      if (!is_vacant(page.bytes())) visit(first, page.bytes());
    }
  }
  if (first >= end) return;

  std::uint64_t number = first;
  std::uint64_t bytes = 0;
  std::string aligned;
  aligned.reserve(kib);  // On the heap, however short the pages.
  database_.scan(column, BigEndian<std::uint32_t>(first).bytes(), [&](Bytes key, Bytes value) {
    if (from_big_endian<std::uint32_t>(key) != number) return false;
    aligned = value;
    check(column, number, aligned);
    if (fits) admit(column, number, aligned);
    if (!is_vacant(aligned)) visit(number, aligned);
    bytes += value.size();
    return ++number < end;
  });
  count_read(number - first, bytes);
  if (number < end) {
    database_.throw_damaged(fmt::format("entry {} of \"{}\" is missing", number, name_of(column)));
  }
}

std::string PageStore::read(Column column, std::uint32_t number) {
  std::string page;
  database_.get_pages(column, {&number, 1}, [&](std::uint32_t, Bytes value) { page = value; });
  check(column, number, page);
  count_read(1, page.size());
  return page;
}

std::size_t PageReader::memory_for(const Meta& meta) {
  return 3 * fetch_buffer_bytes(meta.columns);
}

PageReader::PageReader(PageCaches& caches, const Meta& planned, std::size_t slot)
    : caches_(&caches),
      epoch_(&caches.epoch(slot).value),
      buffer_(fetch_buffer_bytes(planned.columns)) {}

void PageReader::attach(PageStore& store) {
  store_ = &store;
  if (std::exchange(version_, store.meta_->version) == version_) return;
  arrivals_.clear();
  wanted_ = {};
  wanted_bytes_ = 0;
}

void PageReader::read_each(Column column, std::span<const std::uint32_t> numbers,
                           const std::function<void(std::size_t, Bytes)>& visit) {
  for (std::size_t next = 0;; fetch()) {
    const Turn turn(*this);
    for (Page page; next < numbers.size() && (page = find(column, numbers[next])); ++next) {
      if (next + 2 * look_ahead < numbers.size())
        prefetch_slot(column, numbers[next + 2 * look_ahead]);
      if (next + look_ahead < numbers.size()) {
        const Page later = find_cached(column, numbers[next + look_ahead]);
        if (later)
          prefetch(later.data(),
                   column == Column::postings ? 1 : std::min(later.bytes().size(), kib));
      }
      visit(next, page.bytes());
    }
    if (next == numbers.size()) return;
    // The first is asked for even if it has just been admitted, so that this makes progress.
    want(column, numbers[next]);
    for (const std::uint32_t number : numbers.subspan(next + 1)) {
      if (!find_cached(column, number) && !want(column, number)) break;
    }
  }
}

Page PageReader::find_arrival(Column column, std::uint32_t number) const {
  const std::uint64_t key = key_of(column, number);
  const auto found = std::partition_point(arrivals_.begin(), arrivals_.end(),
                                          [&](const Arrival& other) { return other.key < key; });
  return found != arrivals_.end() && found->key == key ? found->page : Page();
}

bool PageReader::want(Column column, std::uint32_t number, std::size_t most_bytes) {
  const std::size_t room =
      room_to_fetch(std::min<std::size_t>(most_bytes, store_->meta_->size(column).largest));
  if (wanted_bytes_ + room > buffer_.size()) return false;
  wanted_bytes_ += room;
  wanted_.at(index_of(column)).push_back(number);
  return true;
}

void PageReader::fetch() {
  // Taken first, so that a failed fetch leaves no wishes behind.
  auto wanted = std::exchange(wanted_, {});
  wanted_bytes_ = 0;
  arrivals_.clear();
  std::size_t used = 0;
  for (const Column column : paged_columns) {
    auto& numbers = wanted.at(index_of(column));
    if (numbers.empty()) continue;
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());

    std::uint64_t bytes = 0;
    store_->database_.get_pages(column, numbers, [&](std::uint32_t number, Bytes value) {
      if (used + value.size() + Page::overhead(64) > buffer_.size() ||
          (is_vacant(value) && !may_be_vacant(column)))
        store_->throw_malformed(column, number);
      const Page page = Page::place(value, buffer_.data(), used, alignment_of(column));
      store_->check(column, number, page.bytes());
      store_->admit(column, number, page.bytes());
      arrivals_.push_back({key_of(column, number), page});
      bytes += value.size();
    });
    store_->count_read(numbers.size(), bytes);
  }
}

}  // namespace nearstone::storage
