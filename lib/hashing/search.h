// One search of a classic family: probe buckets in rounds of growing size, measure the entries with
// the nearest sketches, and stop once the plan for the collector's bound is met. It does no I/O: it
// wants the pages that it lacks, and is resumed after a fetch.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/hashing/planner.h"
#include "lib/hashing/seen_rows.h"
#include "lib/hashing/table_walk.h"
#include "lib/query/collector.h"
#include "lib/query/effort.h"

namespace nearstone::hashing {

class Search {
 public:
  // What one holds, beside what grows with the number of results.
  static std::size_t memory_for(const storage::Meta& meta);

  Search(const storage::Meta& meta, Planner& planner);

  // Only whole sketches can do without an effort. The hits go to `collector`, which has been
  // started, and is deferred if reading every item would be faster.
  void start(const std::optional<query::Effort>& effort, query::Collector& collector);
  // True once finished; else it waits for a fetch, or its collector has grown.
  bool resume(storage::PageReader& reader);

 private:
  [[nodiscard]] bool is_bound_final() const { return collector_->request().k >= meta_->count; }
  [[nodiscard]] bool sketches_help() const {
    return has_whole_sketches(*meta_) || plan_.limit < meta_->tables.common_limit;
  }
  // In entries.
  [[nodiscard]] std::uint64_t cost_of_items() const;
  [[nodiscard]] bool is_sweep_cheaper() const {
    return sketches_help() && meta_->count / 2 <= cost_of_items();
  }
  [[nodiscard]] std::uint32_t final_limit() const {
    return refines_ ? plan_.refined_limit : plan_.limit;
  }
  void update_plan();
  bool begin_round();
  bool begin_sweep();
  void add_steps(std::size_t count);
  bool scan(storage::PageReader& reader);
  bool admit(storage::PageReader& reader);
  [[nodiscard]] bool has_fitting_size(const Candidate& candidate) const;
  void choose_finalists(bool all);
  bool rerank(storage::PageReader& reader);

  const storage::Meta* meta_;
  Planner* planner_;
  std::shared_ptr<Planner::Book> book_;
  query::Collector* collector_ = nullptr;
  TableWalk walk_;
  SeenRows seen_;

  Plan plan_{};
  double planned_bound_ = 0;
  bool refines_ = false;

  std::size_t probes_left_ = 0;  // If the caller counts them, in place of the plan.
  bool counts_probes_ = false;
  std::size_t prefix_ = 1;
  std::size_t step_ = 0;
  std::size_t probed_ = 0;  // With every prefix.
  bool is_sweeping_ = false;
  bool is_scanning_ = false;
  std::size_t left_over_ = 0;  // The candidates when the scan began.

  std::vector<Candidate> found_;    // By the last pass,
  std::span<Candidate> unrefined_;  // and their end.
  std::vector<Candidate> candidates_;
  std::vector<Candidate> finalists_;  // To be measured now, nearest first.
  std::size_t reranked_ = 0;
};

}  // namespace nearstone::hashing
