#include "storage/page_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace nearstone::storage {
namespace {

// Items are small and many, so they are not padded to cache lines.
std::size_t alignment_of(Column column) { return column == Column::items ? 8 : 64; }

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

PageStore::PageStore(const Database& database, const Meta& meta, Budget& budget,
                     std::size_t readers)
    : database_(&database), meta_(&meta), epochs_(readers) {
  for (const Column column : paged_columns) {
    const ColumnSize& size = meta.size(column);
    std::size_t wanted = PageCache::bytes_to_hold(size, alignment_of(column));
    // Even the router of a vast index must leave room for the pages that it names.
    if (column == Column::nodes) wanted = std::min(wanted, budget.left() / 2);
    // Hash tables that do not fit must leave room for the chains and items that many queries meet,
    // and their refinements are used only if all fit.
    if (meta.has_tables() && column != Column::items && wanted > budget.left())
      wanted = column == Column::refinements ? 0 : budget.left() / 4 * 3;
    caches_.at(index_of(column)) =
        std::make_unique<PageCache>(size, alignment_of(column), budget.take(wanted));
  }
}

std::uint64_t PageStore::resident_pages(Column column) const {
  const std::uint64_t capacity = cache(column).capacity();
  // The first pages may be larger than the average.
  return capacity == meta_->size(column).pages ? capacity : capacity - capacity / 32;
}

void PageStore::throw_malformed(Column column, std::uint32_t number) const {
  database_->throw_damaged(fmt::format("entry {} of \"{}\" is malformed", number, name_of(column)));
}

void PageStore::check(Column column, std::uint32_t number, Bytes page) const {
  if (page.size() > meta_->size(column).largest || !is_sound(column, number, page, *meta_))
    throw_malformed(column, number);
}

void PageStore::admit(Column column, std::uint32_t number, Bytes page) {
  // Queries count on the resident refinements, which others must not push out.
  if (column == Column::refinements && number >= resident_pages(column)) return;
  cache(column).insert(number, page, [this] {
    for (const Epoch& epoch : epochs_) {
      const std::uint64_t seen = epoch.value.load();
      while (seen % 2 == 1 && epoch.value.load() == seen) std::this_thread::yield();
    }
  });
}

void PageStore::preload() {
  for (const Column column : paged_columns) {
    scan(column, 0, resident_pages(column),
         [&](std::uint32_t number, Bytes page) { admit(column, number, page); });
  }
}

void PageStore::load_root() {
  const std::uint64_t nodes = meta_->size(Column::nodes).pages;
  try {
    if (nodes > 0) admit(Column::nodes, nodes - 1, read(Column::nodes, nodes - 1));
  } catch (const Error& error) {
    // A damaged index must open, to be dumped. A query will meet the damage again.
    if (error.code() != Errc::corrupt) throw;
  }
}

void PageStore::scan(Column column, std::uint64_t first, std::uint64_t end,
                     const PageVisitor& visit) {
  // Nothing ever leaves a cache that holds its whole column, so its pages need no Turn.
  const bool fits = resident_pages(column) == meta_->size(column).pages;
  for (Page page; fits && first < end && (page = cache(column).find(first)); ++first) {
    visit(first, page.bytes());
  }
  if (first >= end) return;

  std::uint64_t number = first;
  std::uint64_t bytes = 0;
  std::string aligned;
  aligned.reserve(kib);  // On the heap, however short the pages.
  database_->scan(column, BigEndian<std::uint32_t>(first).bytes(), [&](Bytes key, Bytes value) {
    if (from_big_endian<std::uint32_t>(key) != number) return false;
    aligned = value;
    check(column, number, aligned);
    if (fits) admit(column, number, aligned);
    visit(number, aligned);
    bytes += value.size();
    return ++number < end;
  });
  pages_read_ += number - first;
  bytes_read_ += bytes;
  if (number < end) {
    database_->throw_damaged(fmt::format("entry {} of \"{}\" is missing", number, name_of(column)));
  }
}

std::string PageStore::read(Column column, std::uint32_t number) {
  std::string page;
  database_->get_pages(column, {&number, 1}, [&](std::uint32_t, Bytes value) { page = value; });
  check(column, number, page);
  ++pages_read_;
  bytes_read_ += page.size();
  return page;
}

std::size_t PageReader::memory_for(const Meta& meta) {
  return 3 * fetch_buffer_bytes(meta.columns);
}

PageReader::PageReader(PageStore& store, std::size_t slot)
    : store_(&store),
      epoch_(&store.epochs_.at(slot).value),
      buffer_(fetch_buffer_bytes(store.meta_->columns)) {}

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
    store_->database_->get_pages(column, numbers, [&](std::uint32_t number, Bytes value) {
      if (used + value.size() + Page::overhead(64) > buffer_.size())
        store_->throw_malformed(column, number);
      const Page page = Page::place(value, buffer_.data(), used, alignment_of(column));
      store_->check(column, number, page.bytes());
      store_->admit(column, number, page.bytes());
      arrivals_.push_back({key_of(column, number), page});
      bytes += value.size();
    });
    store_->pages_read_ += numbers.size();
    store_->bytes_read_ += bytes;
  }
}

}  // namespace nearstone::storage
