// Answers queries from one generation, within one memory budget.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "lib/lsh/search.h"
#include "lib/metric/values.h"
#include "lib/query/workers.h"
#include "storage/page_store.h"

namespace nearstone::query {

// Queries, each of which may have a row that it is not to find, and a radius of its own.
struct Batch {
  [[nodiscard]] Batch slice(std::size_t first, std::size_t count) const {
    count = std::min(count, queries.rows - first);
    const auto part = [&](auto all) { return all.empty() ? all : all.subspan(first, count); };
    return {queries.slice(first, count), part(left_out), part(radii)};
  }
  [[nodiscard]] std::optional<storage::Row> left_out_of(std::size_t query) const {
    return left_out.empty() ? std::nullopt : std::optional(left_out[query]);
  }
  [[nodiscard]] Request request_of(std::size_t query, const Request& common) const {
    return {common.k, radii.empty() ? common.radius : radii[query]};
  }

  Matrix queries;
  std::span<const storage::Row> left_out{};
  std::span<const double> radii{};
};

// Any number of threads may use it at once; those for which the budget has no room wait their turn.
class Engine {
 public:
  // What one thread needs to search.
  struct Context {
    struct Slot {
      explicit Slot(const storage::Meta& meta) : collector(meta), search(meta) {}
      Collector collector;
      lsh::Search search;
      std::optional<std::size_t> query;
    };

    Context(const storage::Meta& meta, storage::PageStore& store, std::size_t number)
        : reader(store, number), converter(ValueType::float32, meta.metric) {}

    storage::PageReader reader;
    metric::Converter converter;
    std::vector<std::unique_ptr<Slot>> slots;
  };
  struct Release {
    Engine* engine;
    void operator()(Context* context) const;
  };
  using Lease = std::unique_ptr<Context, Release>;

  // The least `memory` that it can work with.
  static std::size_t least_memory(const storage::Meta& meta);

  Engine(const storage::Database& database, storage::Meta meta, storage::Calibration calibration,
         std::size_t memory, std::size_t threads);

  [[nodiscard]] const storage::Meta& meta() const { return meta_; }
  [[nodiscard]] storage::PageStore& store() { return store_; }
  [[nodiscard]] const Workers& workers() const { return workers_; }
  [[nodiscard]] std::uint64_t distances() const { return distances_; }

  // So small that looking at every item is as fast as anything, and a sample says too little.
  [[nodiscard]] bool is_small() const { return meta_.count() <= 2048; }
  // Empty where an exact search is called for.
  [[nodiscard]] std::optional<lsh::Effort> effort_for(const Request& request, double recall) const;

  // Fills one element of `hits` for each query. Searches exactly if there is no effort.
  void search(const Batch& batch, const Request& request, const std::optional<lsh::Effort>& effort,
              std::span<std::vector<Hit>> hits, const ProgressCallback& progress);

  // Calls `receive` with each query's number and collector.
  void search_exactly(const Batch& batch, const Request& request,
                      const std::function<void(std::size_t, Collector&)>& receive,
                      const ProgressCallback& progress);

  // A thread holds one at a time, and calls no code of the user's meanwhile.
  Lease lease();

 private:
  void drive(const Batch& batch, const Request& request, const lsh::Effort& effort,
             std::span<std::vector<Hit>> hits, const ProgressCallback& progress);

  storage::Meta meta_;
  storage::Calibration calibration_;
  Workers workers_;
  storage::Budget budget_;
  std::size_t slots_per_context_;
  std::size_t max_contexts_;
  std::size_t exact_memory_;
  storage::PageStore store_;
  std::atomic<std::uint64_t> distances_{0};

  std::mutex mutex_;
  std::condition_variable released_;
  std::vector<std::unique_ptr<Context>> contexts_;
  std::vector<Context*> idle_;
  std::recursive_mutex exact_batch_;  // There is memory for one, and it uses all the threads.
};

}  // namespace nearstone::query
