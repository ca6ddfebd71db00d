// Compares queries with every item of an lsh index.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

#include "lib/lsh/query_point.h"
#include "lib/lsh/scorer.h"
#include "lib/query/engine.h"

namespace nearstone::query {

// For more than a few queries, a float32 matrix product first rules out the pairs that are too far
// apart even at its worst rounding error. Threads may scan different rows at once.
class ExactScan {
 public:
  static std::size_t memory_per_thread(const storage::Meta& meta);
  static std::size_t least_memory(const storage::Meta& meta);
  static std::size_t queries_within(std::size_t memory, const storage::Meta& meta,
                                    const Question& question);
  // Enough to be worth a seek, and few enough to cancel soon.
  static std::uint64_t rows_per_task(const storage::Meta& meta, std::size_t queries);

  ExactScan(const storage::Meta& meta, const Batch& batch, const Request& request);

  // Returns the number of exact distances that it computed.
  std::uint64_t scan(storage::PageStore& store, std::uint64_t first, std::uint64_t end);

  Collector& collector(std::size_t query) { return queries_[query].collector; }

 private:
  struct Query {
    explicit Query(const storage::Meta& meta) : collector(meta) {}
    Collector collector;
    std::optional<lsh::QueryPoint> point;  // If the product can rule out items for it.
    std::mutex mutex;
    std::atomic<double> bound;
    std::atomic<float> bias;
  };
  struct Block;

  void offer(Query& query, storage::Row row, storage::Bytes item);
  void publish_bound(Query& query) const;
  std::uint64_t scan_block(Block& block);

  lsh::Space space_;
  float error_;  // The product's, relative to the lengths of its factors.
  std::deque<Query> queries_;
  std::optional<lsh::Scorer> scorer_;
};

}  // namespace nearstone::query
