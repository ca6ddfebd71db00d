// Answers queries from one generation, within one memory budget.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "lib/hashing/search.h"
#include "lib/kdtree/search.h"
#include "lib/lsh/search.h"
#include "lib/query/shares.h"
#include "lib/query/workers.h"
#include "storage/page_store.h"

namespace nearstone::query {

struct Question {
  Batch batch;
  Request request{};
  std::optional<Effort> effort{};  // Empty for an exact search.
};

// Gets each query's finished collector, in any order. `worker` is as for Workers::Task. It may run
// while a lease is held.
using Receiver = std::function<void(std::size_t query, std::size_t worker, Collector& collector)>;

// Any number of threads may use it at once; those for which the budget has no room wait their turn.
class Engine {
 public:
  // One search that is under way.
  struct Slot {
    explicit Slot(Engine& engine);
    std::variant<std::monostate, lsh::Search, hashing::Search, kdtree::Search> search;
    Collector collector;
    std::optional<std::size_t> query;
  };
  // What one thread needs to search.
  struct Context {
    Context(storage::PageStore& store, std::size_t number) : reader(store, number) {}
    storage::PageReader reader;
    std::vector<std::unique_ptr<Slot>> slots;
  };
  struct Release {
    Engine* engine;
    void operator()(Context* context) const;
  };
  using Lease = std::unique_ptr<Context, Release>;

  Engine(const storage::Database& database, storage::Meta meta, storage::Calibration calibration,
         std::size_t memory, std::size_t threads);

  [[nodiscard]] const storage::Meta& meta() const { return meta_; }
  [[nodiscard]] storage::PageStore& store() { return store_; }
  [[nodiscard]] const Workers& workers() const { return workers_; }
  [[nodiscard]] std::uint64_t distances() const { return distances_; }
  [[nodiscard]] const Shares& shares() const { return shares_; }
  [[nodiscard]] storage::Spares& spares() { return spares_; }

  // Whether a search can be other than exact, so that there is an effort to choose.
  [[nodiscard]] bool approximates() const;
  // Empty where an exact search is called for.
  [[nodiscard]] std::optional<Effort> effort_for(const Request& request, double recall) const;

  void search(const Question& question, const Receiver& receive, const ProgressCallback& progress);

  // For a search of the items among themselves: the rows that may find another. Empty if it cannot
  // tell cheaply.
  std::vector<bool> screen(const Request& request, const std::optional<Effort>& effort,
                           const ProgressCallback& progress);

  // The value and then the id's key.
  std::string item(storage::Row row);

  // A thread holds one at a time, and calls no code of the user's meanwhile.
  Lease lease();

 private:
  // Some queries of a batch, for one thread: `first` plus each of `order`.
  struct Task {
    std::size_t worker;
    std::size_t first;
    std::span<const std::uint32_t> order;
  };

  // The queries that are to be compared with every item.
  using Deferred = std::vector<std::size_t>;

  Deferred search_in_parallel(const Question& question, std::size_t first, std::size_t count,
                              const Receiver& receive, const ProgressCallback& progress);
  Deferred drive(const Question& question, const Task& task, const Receiver& receive,
                 const ProgressCallback& progress);
  template <class Search>
  Deferred drive(const Question& question, const Task& task, const Receiver& receive,
                 const ProgressCallback& progress);
  void scan_items(const Question& question, std::span<const std::size_t> queries,
                  const Receiver& receive, const ProgressCallback& progress);

  storage::Meta meta_;
  storage::Calibration calibration_;
  std::optional<hashing::Planner> planner_;
  Workers workers_;
  storage::Budget budget_;
  Shares shares_;
  storage::Spares spares_;
  storage::PageStore store_;
  std::atomic<std::uint64_t> distances_{0};

  std::mutex mutex_;
  std::condition_variable released_;
  std::vector<std::unique_ptr<Context>> contexts_;
  std::vector<Context*> idle_;
  std::recursive_mutex batch_;  // Guards the share for batches.
};

}  // namespace nearstone::query
