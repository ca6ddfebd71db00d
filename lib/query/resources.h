// What searches need, within one memory budget. The versions of one generation share it.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "lib/hashing/search.h"
#include "lib/kdtree/search.h"
#include "lib/lsh/search.h"
#include "lib/query/recent_matches.h"
#include "lib/query/shares.h"
#include "lib/query/workers.h"
#include "storage/page_store.h"

namespace nearstone::query {

struct Means {
  std::size_t memory;
  std::size_t threads;
  bool is_live = false;  // Whether later versions may follow, for which it leaves room.
  std::shared_ptr<storage::Counters> counters = std::make_shared<storage::Counters>();
};

// One search that is under way.
struct Slot {
  Slot(const storage::Meta& meta, std::optional<hashing::Planner>& planner);
  std::variant<std::monostate, lsh::Search, hashing::Search, kdtree::Search> search;
  Collector collector;
  std::optional<std::size_t> query;
};

// They outlast versions, so they look at a copy of the settings whose tally is kept current.
struct Slots {
  storage::Meta meta;
  std::vector<std::unique_ptr<Slot>> all{};
};

class Resources {
 public:
  // What one thread needs to search.
  struct Context {
    storage::PageReader reader;
    std::unique_ptr<Slots> slots{};
  };
  struct Release {
    Resources* resources;
    void operator()(Context* context) const;
  };
  using Lease = std::unique_ptr<Context, Release>;

  Resources(const storage::Meta& meta, const Means& given);

  // Whether it has room for this later version.
  [[nodiscard]] bool suits(const storage::Tally& tally) const;
  // The most memory that it will use.
  [[nodiscard]] std::size_t reserved() const { return budget_.total() - budget_.left(); }

  // Waits while the budget has no room for another thread.
  Lease lease();

  const Means means;
  const Workers workers;

 private:
  storage::Budget budget_;
  const storage::Meta planned_;

 public:
  const Shares shares;
  storage::Spares spares;
  RecentMatches recent_matches;
  storage::PageCaches caches;
  std::optional<hashing::Planner> planner;
  std::recursive_mutex batch;  // Guards the share for batches.

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::vector<std::unique_ptr<Context>> contexts_;
  std::vector<Context*> idle_;
};

}  // namespace nearstone::query
