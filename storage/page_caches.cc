#include "storage/page_caches.h"

#include <algorithm>
#include <thread>

namespace nearstone::storage {
namespace {

// The allowance beyond the budget pays for so much.
constexpr std::size_t free_posting_memory = mib;

PageCache::Layout layout_of(Column column, bool is_live) {
  return {alignment_of(column), is_live && column != Column::items,
          is_live && column == Column::refinements};
}

}  // namespace

std::size_t PageCaches::bytes_to_hold(const Meta& meta, bool is_live) {
  std::size_t bytes = 0;
  for (const Column column : paged_columns)
    bytes += PageCache::bytes_to_hold(meta.size(column), layout_of(column, is_live));
  return bytes;
}

PageCaches::PageCaches(const Meta& planned, bool is_live, Budget& budget, std::size_t readers)
    : latest_(planned.version),
      stamps_(is_live ? stamp_count * sizeof(std::uint64_t) : 0),
      epochs_(readers) {
  const auto wait_for_readers = [this] {
    for (const Epoch& epoch : epochs_) {
      const std::uint64_t seen = epoch.value.load();
      while (seen % 2 == 1 && epoch.value.load() == seen) std::this_thread::yield();
    }
  };
  const std::size_t all_postings = PageCache::bytes_to_hold(planned.size(Column::postings),
                                                            layout_of(Column::postings, is_live));
  std::size_t for_postings = std::min(all_postings, free_posting_memory);
  for (const Column column : paged_columns) {
    // Every filter reads postings, so some come before the items, which gain least from their
    // cache.
    if (column == Column::items && !planned.schema->fields.empty())
      for_postings += budget.take(std::min(all_postings - for_postings, budget.left() / 32));
    const ColumnSize& size = planned.size(column);
    const PageCache::Layout layout = layout_of(column, is_live);
    std::size_t wanted = PageCache::bytes_to_hold(size, layout);
    // Even the router of a vast index must leave room for the pages that it names.
    if (column == Column::nodes) wanted = std::min(wanted, budget.left() / 2);
    // Hash tables that do not fit must leave room for the chains and items that many queries meet,
    // and their refinements are used only if all fit.
    if (planned.has_tables() && column < Column::items && wanted > budget.left())
      wanted = column == Column::refinements ? 0 : budget.left() / 4 * 3;
    const std::size_t paid = column == Column::postings ? for_postings : 0;
    caches_.at(index_of(column)) = std::make_unique<PageCache>(
        size, layout, paid + budget.take(wanted - paid), wait_for_readers);
  }
}

std::uint64_t PageCaches::resident_pages(Column column) const {
  const std::uint64_t capacity = of(column).capacity();
  // The first pages may be larger than the average.
  return of(column).holds_all() ? capacity : capacity - capacity / 32;
}

// Queries count on the resident refinements, which others must not push out.
std::uint64_t PageCaches::admitted(Column column) const {
  return column == Column::refinements ? resident_pages(column) : UINT64_MAX;
}

void PageCaches::admit(Column column, std::uint32_t number, Bytes page, std::uint64_t version) {
  if (number >= admitted(column)) return;
  const auto is_current = [&] {
    return latest_.load() == version || is_unchanged(column, number, version);
  };
  of(column).insert(number, page, std::cref(is_current));
}

void PageCaches::advance(std::uint64_t version, std::span<const PageChange> changes) {
  for (const PageChange& change : changes)
    stamp_of(change.column, change.number).store(version, std::memory_order_relaxed);
  latest_.store(version);
  while (!changes.empty()) {
    const Column column = changes[0].column;
    const std::size_t count =
        std::ranges::upper_bound(changes, column, {}, &PageChange::column) - changes.begin();
    of(column).update(changes.first(count), admitted(column));
    changes = changes.subspan(count);
  }
}

void PageCaches::close() {
  for (const auto& cache : caches_) cache->close();
}

}  // namespace nearstone::storage
