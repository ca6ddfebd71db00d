// Compares queries with every item of an lsh index, or with all that a filter matches.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

#include "lib/lsh/query_point.h"
#include "lib/lsh/scorer.h"
#include "lib/query/engine.h"
#include "lib/sets/postings.h"

namespace nearstone::query {

// For more than a few queries, a float32 matrix product first rules out the pairs that are too far
// apart even at its worst rounding error. Sets are compared with all the queries in
// one go. Threads may scan different rows at once.
class ExactScan {
 public:
  static std::size_t memory_per_thread(const storage::Meta& meta);
  static std::size_t least_memory(const storage::Meta& meta);

  // Takes as many of the first `queries` of the batch as `memory` has room for.
  ExactScan(const storage::Meta& meta, const Question& question,
            std::span<const std::size_t> queries, std::size_t memory);

  [[nodiscard]] std::size_t size() const { return queries_.size(); }
  // Enough to be worth a seek, and few enough to cancel soon.
  [[nodiscard]] std::uint64_t rows_per_task() const;

  // Returns the number of exact distances that it computed.
  std::uint64_t scan(storage::PageReader& reader, std::uint64_t first, std::uint64_t end);

  Collector& collector(std::size_t query) { return queries_[query].collector; }

 private:
  struct Query {
    explicit Query(const storage::Meta& meta) : collector(meta) {}
    Collector collector;
    std::optional<lsh::QueryPoint> point;  // If the product can rule out items for it.
    std::mutex mutex;
    std::atomic<double> bound;  // Minus infinity once it is settled.
    std::atomic<float> bias;
  };
  struct Block;

  // Returns how many it has visited.
  template <class Visitor>
  std::uint64_t for_each_item(storage::PageReader& reader, std::uint64_t first, std::uint64_t end,
                              Visitor visit) const;
  void offer(Query& query, storage::Row row, storage::Bytes item);
  void keep(Query& query, storage::Row row, storage::Bytes item, double distance);
  std::uint64_t scan_sets(storage::PageReader& reader, std::uint64_t first, std::uint64_t end);
  std::uint64_t scan_rows(storage::PageReader& reader, std::uint64_t first, std::uint64_t end);
  void publish_bound(Query& query);
  std::uint64_t scan_block(Block& block);

  lsh::Space space_;
  const attributes::Matches* matches_;
  float error_;  // The product's, relative to the lengths of its factors.
  bool may_settle_;
  std::atomic<std::size_t> settled_{0};
  std::deque<Query> queries_;
  std::optional<lsh::Scorer> scorer_;
  std::optional<sets::Postings> postings_;
};

}  // namespace nearstone::query
