// Serves the pages of one version to queries: from the cache, or by reading many at once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include <vector>

#include "storage/budget.h"
#include "storage/database.h"
#include "storage/page_caches.h"
#include "storage/pages.h"

namespace nearstone::storage {

class PageStore {
 public:
  using PageVisitor = std::function<void(std::uint32_t number, Bytes page)>;

  // `database` is a snapshot of the version that `meta` describes. The others must outlive it.
  PageStore(Database database, const Meta& meta, PageCaches& caches, Counters& counters)
      : database_(std::move(database)), meta_(&meta), caches_(&caches), counters_(&counters) {}

  [[nodiscard]] const Database& database() const { return database_; }
  // Pages below this number fit in the cache together.
  [[nodiscard]] std::uint64_t resident_pages(Column column) const {
    return std::min(caches_->resident_pages(column), meta_->size(column).pages);
  }

  // Fills each cache with its resident pages.
  void preload();
  // Only the page that every query begins with.
  void load_root();

  // Visits the pages from `first` up to `end` that are not vacant, checked and aligned. A column
  // that fits the cache is served from there; any other is streamed past it.
  void scan(Column column, std::uint64_t first, std::uint64_t end, const PageVisitor& visit);

  // One page, checked, past the cache.
  std::string read(Column column, std::uint32_t number);

 private:
  friend class PageReader;

  [[noreturn]] void throw_malformed(Column column, std::uint32_t number) const;
  void check(Column column, std::uint32_t number, Bytes page) const;
  void admit(Column column, std::uint32_t number, Bytes page) {
    caches_->admit(column, number, page, meta_->version);
  }
  void count_read(std::uint64_t pages, std::uint64_t bytes);

  Database database_;
  const Meta* meta_;
  PageCaches* caches_;
  Counters* counters_;
};

// One thread's way to the pages. Queries find() what is in memory and want() the rest; whoever
// drives them calls fetch() between their turns.
class PageReader {
 public:
  // What one reader allocates, RocksDB's buffers during a fetch included.
  static std::size_t memory_for(const Meta& meta);

  // `slot` is below the caches' number of readers, and differs between live readers. No page is
  // larger than `planned` says.
  PageReader(PageCaches& caches, const Meta& planned, std::size_t slot);

  // Chooses the version to read, which must last for as long as it is read.
  void attach(PageStore& store);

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

  // In the cache, or among the pages of the last fetch. Needs a Turn. The page may be vacant only
  // if it is an item, of a list, or of postings.
  [[nodiscard]] Page find(Column column, std::uint32_t number) const {
    const Page page = find_cached(column, number);
    return page || arrivals_.empty() ? page : find_arrival(column, number);
  }
  [[nodiscard]] Page find_cached(Column column, std::uint32_t number) const {
    const Page page = caches_->find(column, number, version_);
    return is_vacant(page.bytes()) && !may_be_vacant(column) ? Page() : page;
  }
  void prefetch_slot(Column column, std::uint32_t number) const {
    caches_->of(column).prefetch_slot(number);
  }

  // False if the next fetch is full; the first page is always accepted.
  bool want(Column column, std::uint32_t number, std::size_t most_bytes = SIZE_MAX);
  // Reads all the wanted pages, which replace those of the last fetch.
  void fetch();

  // Finds or fetches each of the pages, and visits them in order, within a turn.
  void read_each(Column column, std::span<const std::uint32_t> numbers,
                 const std::function<void(std::size_t index, Bytes page)>& visit);

  [[nodiscard]] PageStore& store() const { return *store_; }

 private:
  struct Arrival {
    std::uint64_t key;
    Page page;
  };

  // Nothing names any other page that is vacant, so fetching one reports the damage.
  static constexpr bool may_be_vacant(Column column) {
    return column == Column::items || column >= Column::places;
  }
  [[nodiscard]] Page find_arrival(Column column, std::uint32_t number) const;

  PageCaches* caches_;
  PageStore* store_ = nullptr;
  std::uint64_t version_ = 0;
  std::atomic<std::uint64_t>* epoch_;
  Region buffer_;
  std::vector<Arrival> arrivals_;  // Sorted by key.
  std::array<std::vector<std::uint32_t>, paged_columns.size()> wanted_;
  std::size_t wanted_bytes_ = 0;
};

}  // namespace nearstone::storage
