// The caches of one generation, which all its versions share.
//
// They hold each page as the latest version has it. An earlier version may use a page too, unless
// the page's stamp says that it has changed since. Pages share stamps, which costs only a read.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "storage/budget.h"
#include "storage/page_cache.h"

namespace nearstone::storage {

// Items are small and many, so they are not padded to cache lines.
constexpr std::size_t alignment_of(Column column) { return column == Column::items ? 8 : 64; }

// Outlives the caches, as a handle does.
struct Counters {
  std::atomic<std::uint64_t> queries{0};
  std::atomic<std::uint64_t> pages_read{0};
  std::atomic<std::uint64_t> bytes_read{0};
  std::atomic<std::uint64_t> distances{0};
};

class PageCaches {
 public:
  // Odd while its reader holds pages of a cache.
  struct alignas(64) Epoch {
    std::atomic<std::uint64_t> value{0};
  };

  // What holds all the pages of an index.
  static std::size_t bytes_to_hold(const Meta& meta, bool is_live);

  // For columns of up to the sizes in `planned`, from its version on. They take what they need of
  // `budget`, in the order of `paged_columns`. `readers` is the number of PageReaders that may
  // exist at once. Pages change only if it `is_live`.
  PageCaches(const Meta& planned, bool is_live, Budget& budget, std::size_t readers);

  [[nodiscard]] PageCache& of(Column column) const { return *caches_[index_of(column)]; }
  [[nodiscard]] Epoch& epoch(std::size_t reader) { return epochs_.at(reader); }
  // Pages below this number fit in the cache together.
  [[nodiscard]] std::uint64_t resident_pages(Column column) const;

  [[nodiscard]] Page find(Column column, std::uint32_t number, std::uint64_t version) const {
    const Page page = of(column).find(number);
    // In this order, since advance() raises `latest_` before it replaces a page.
    return latest_.load() == version || is_unchanged(column, number, version) ? page : Page();
  }
  void admit(Column column, std::uint32_t number, Bytes page, std::uint64_t version);

  // One thread at a time, before any query runs on that version. `changes` are sorted by column.
  void advance(std::uint64_t version, std::span<const PageChange> changes);
  // Gives the memory back. The queries that are left read all from the database.
  void close();

 private:
  static constexpr std::size_t stamp_count = 32768;

  [[nodiscard]] std::atomic<std::uint64_t>& stamp_of(Column column, std::uint32_t number) const {
    return reinterpret_cast<std::atomic<std::uint64_t>*>(
        stamps_.data())[(number + index_of(column) * 4099) % stamp_count];
  }
  [[nodiscard]] bool is_unchanged(Column column, std::uint32_t number,
                                  std::uint64_t version) const {
    return stamp_of(column, number).load() <= version;
  }
  [[nodiscard]] std::uint64_t admitted(Column column) const;

  std::atomic<std::uint64_t> latest_;
  std::array<std::unique_ptr<PageCache>, paged_columns.size()> caches_;
  Region stamps_;
  std::vector<Epoch> epochs_;
};

}  // namespace nearstone::storage
