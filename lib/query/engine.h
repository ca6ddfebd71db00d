// Answers queries from one version of an index.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lib/query/resources.h"
#include "lib/query/shown.h"

namespace nearstone::query {

// In a small index, looking at every item is as fast as anything, and a sample says too little.
inline constexpr std::uint64_t most_searched_exactly = 2048;

struct Question {
  Batch batch;
  Request request{};
  std::optional<Effort> effort{};  // Empty for an exact search.
  SharedMatches matches{};         // Keeps those of the request.
  Shown shown{};
  // For a request with partial matches, which gives way to one with all if it meets too few.
  std::shared_ptr<attributes::PartialMatches> partial{};
  const Where* where = nullptr;
};

// Gets each query's finished collector, in any order. `worker` is as for Workers::Task. It may run
// while a lease is held.
using Receiver = std::function<void(std::size_t query, std::size_t worker, Collector& collector)>;

// Any number of threads may use it at once; those for which the budget has no room wait their turn.
class Engine {
 public:
  using Lease = Resources::Lease;

  // Reads what the database holds now, which `meta` describes.
  Engine(const storage::Database& database, storage::Meta meta, storage::Calibration calibration,
         const Means& means);
  // A later version. It takes over the caches of `earlier` if it is told all the pages that have
  // changed and they have room, and else empties them. Queries may go on on both.
  Engine(const Engine& earlier, const storage::Database& database, storage::Meta meta,
         storage::Calibration calibration,
         std::optional<std::span<const storage::PageChange>> changes, const Means& means);

  [[nodiscard]] const storage::Meta& meta() const { return meta_; }
  [[nodiscard]] const storage::Calibration& calibration() const { return calibration_; }
  [[nodiscard]] const storage::Database& database() const { return store_.database(); }
  [[nodiscard]] storage::PageStore& store() { return store_; }
  [[nodiscard]] Resources& resources() const { return *resources_; }
  [[nodiscard]] const Workers& workers() const { return resources_->workers; }
  [[nodiscard]] const Shares& shares() const { return resources_->shares; }
  [[nodiscard]] storage::Spares& spares() { return resources_->spares; }

  // Whether a search can be other than exact, so that there is an effort to choose.
  [[nodiscard]] bool approximates() const;
  // Empty where an exact search is called for.
  [[nodiscard]] std::optional<Effort> effort_for(const Request& request, double recall,
                                                 std::size_t queries) const;
  // Null if there is no filter. Throws if it is faulty.
  SharedMatches match(const Where& where);
  // Gives the question its matches, and the effort for any recall. It keeps a reference to `where`.
  void plan(Question& question, const Where& where, std::optional<double> recall,
            std::size_t queries);

  void search(const Question& question, const Receiver& receive, const ProgressCallback& progress);

  // For a search of the items among themselves: the rows that may find another. Empty if it cannot
  // tell cheaply.
  std::vector<bool> screen(const Request& request, const std::optional<Effort>& effort,
                           const ProgressCallback& progress);

  // The value and then the id's key, or a vacant page.
  std::string item(storage::Row row);

  // A thread holds one at a time, and calls no code of the user's meanwhile.
  Lease lease();

 private:
  static std::shared_ptr<Resources> hand_on(
      const Engine& earlier, const storage::Meta& meta,
      std::optional<std::span<const storage::PageChange>> changes, const Means& means);

  // Some queries of a batch, for one thread: `first` plus each of `order`.
  struct Task {
    std::size_t worker;
    std::size_t first;
    std::span<const std::uint32_t> order;
  };

  // The queries that are to be compared with every item.
  using Deferred = std::vector<std::size_t>;

  attributes::Filter parse(const Where& where) const;
  SharedMatches match_all(const attributes::Filter& filter, std::string key);
  bool plan_partially(Question& question, const Where& where, double recall);
  void search_partially(const Question& question, const Receiver& receive,
                        const ProgressCallback& progress);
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
  std::shared_ptr<Resources> resources_;
  storage::PageStore store_;
};

}  // namespace nearstone::query
