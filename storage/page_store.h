// Serves the pages of one generation to queries: from the cache, or by reading many at once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/budget.h"
#include "storage/database.h"
#include "storage/page_cache.h"
#include "storage/pages.h"

namespace nearstone::storage {

class PageStore {
 public:
  using PageVisitor = std::function<void(std::uint32_t number, Bytes page)>;

  // The caches take what they need of `budget`, in the order of `paged_columns`. `readers` is the
  // number of PageReaders that may exist at once. `meta` must outlive it.
  PageStore(const Database& database, const Meta& meta, Budget& budget, std::size_t readers);

  [[nodiscard]] const Database& database() const { return *database_; }
  // Pages below this number fit in the cache together.
  [[nodiscard]] std::uint64_t resident_pages(Column column) const;
  [[nodiscard]] std::uint64_t pages_read() const { return pages_read_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

  // Fills each cache with its resident pages.
  void preload();
  // Only the page that every query begins with.
  void load_root();

  // Visits the pages from `first` up to `end`, checked and aligned. A column that fits the cache
  // is served from there; any other is streamed past it.
  void scan(Column column, std::uint64_t first, std::uint64_t end, const PageVisitor& visit);

  // One page, checked, past the cache.
  std::string read(Column column, std::uint32_t number);

 private:
  friend class PageReader;

  // Odd while its reader holds pages of the cache.
  struct alignas(64) Epoch {
    std::atomic<std::uint64_t> value{0};
  };

  [[nodiscard]] PageCache& cache(Column column) const { return *caches_[index_of(column)]; }
  [[noreturn]] void throw_malformed(Column column, std::uint32_t number) const;
  void check(Column column, std::uint32_t number, Bytes page) const;
  void admit(Column column, std::uint32_t number, Bytes page);

  const Database* database_;
  const Meta* meta_;
  std::array<std::unique_ptr<PageCache>, paged_columns.size()> caches_;
  std::vector<Epoch> epochs_;
  std::atomic<std::uint64_t> pages_read_{0};
  std::atomic<std::uint64_t> bytes_read_{0};
};

// One thread's way to the pages. Queries find() what is in memory and want() the rest; whoever
// drives them calls fetch() between their turns.
class PageReader {
 public:
  // What one reader allocates, RocksDB's buffers during a fetch included.
  static std::size_t memory_for(const Meta& meta);

  // `slot` is below the store's number of readers, and differs between live readers.
  PageReader(PageStore& store, std::size_t slot);

  // While one exists, pages that were found stay valid. Eviction waits for it, so it must not span
  // any I/O.
  class Turn {
   public:
    explicit Turn(const PageReader& reader) : epoch_(reader.epoch_) { epoch_->fetch_add(1); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      epoch_->store(epoch_->load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }

   private:
    std::atomic<std::uint64_t>* epoch_;
  };

  // In the cache, or among the pages of the last fetch. Needs a Turn.
  [[nodiscard]] Page find(Column column, std::uint32_t number) const {
    const Page page = find_cached(column, number);
    return page || arrivals_.empty() ? page : find_arrival(column, number);
  }
  [[nodiscard]] Page find_cached(Column column, std::uint32_t number) const {
    return store_->cache(column).find(number);
  }
  void prefetch_slot(Column column, std::uint32_t number) const {
    store_->cache(column).prefetch_slot(number);
  }

  // False if the next fetch is full; the first page is always accepted.
  bool want(Column column, std::uint32_t number, std::size_t most_bytes = SIZE_MAX);
  // Reads all the wanted pages, which replace those of the last fetch.
  void fetch();

  [[nodiscard]] const PageStore& store() const { return *store_; }

 private:
  struct Arrival {
    std::uint64_t key;
    Page page;
  };

  [[nodiscard]] Page find_arrival(Column column, std::uint32_t number) const;

  PageStore* store_;
  std::atomic<std::uint64_t>* epoch_;
  Region buffer_;
  std::vector<Arrival> arrivals_;  // Sorted by key.
  std::array<std::vector<std::uint32_t>, paged_columns.size()> wanted_;
  std::size_t wanted_bytes_ = 0;
};

}  // namespace nearstone::storage
