// One approximate search of the learned family: scan sketches, refine the candidates, rerank the
// rest exactly. It does no I/O: it wants the pages that it lacks, and is resumed after a fetch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/lsh/bucket_walk.h"
#include "lib/lsh/kth_least.h"
#include "lib/lsh/yield.h"
#include "lib/query/collector.h"
#include "lib/query/effort.h"

namespace nearstone::lsh {

class Search {
 public:
  // What one holds, beside what grows with the number of results.
  static std::size_t memory_for(const storage::Meta& meta);

  explicit Search(const storage::Meta& meta);

  // There must be an effort. The hits go to `collector`, which has been started, and is deferred if
  // this query has to be searched exactly.
  void start(const std::optional<query::Effort>& effort, query::Collector& collector);
  // True once finished; else it waits for a fetch, or its collector has grown.
  bool resume(storage::PageReader& reader);

 private:
  enum class Stage : std::uint8_t { scan, refine, rerank };

  // A bucket that has candidates. The bytes of the n-th visit's frame are the n-th in `bytes_`.
  struct Visit {
    Frame frame;
    std::uint32_t bucket;

    std::uint32_t count;
    std::uint16_t doubtful = 0;  // Its candidates that are not among the k best.
    bool to_refine = true;
    const std::uint8_t* refinements = nullptr;  // Valid within one turn.
  };

  // The entries that the scan could not rule out, column by column.
  struct Candidates {
    explicit Candidates(std::size_t room)
        : visits(room), entries(room), rows(room), lowest(room), highest(room) {}
    std::size_t count = 0;
    std::vector<std::uint16_t> visits;
    std::vector<std::uint16_t> entries;
    std::vector<std::uint32_t> rows;
    std::vector<float> lowest;
    std::vector<float> highest;
  };

  // One that is left for the exact metric.
  struct Finalist {
    float estimate;
    float lowest;
    std::uint32_t row;
  };

  void update_exact_bound();
  bool scan(storage::PageReader& reader);
  [[nodiscard]] bool is_in_vain() const;
  void keep_candidates(const storage::PageReader& reader);
  [[nodiscard]] std::size_t likely_hits(std::size_t first) const;
  std::size_t drop_needless(std::size_t first, std::size_t count);
  void begin_refining(const storage::PageReader& reader);
  void choose_refinements(std::uint64_t resident, float bound);
  void find_refinements(const storage::PageReader& reader);
  bool refine(storage::PageReader& reader);
  void refine_group(std::span<const std::int32_t> group);
  void begin_reranking(const storage::PageReader& reader);
  bool rerank(storage::PageReader& reader);

  [[nodiscard]] float estimate_of(std::size_t candidate) const;
  [[nodiscard]] float limit() const;
  [[nodiscard]] std::int8_t* bytes_of(std::size_t visit) {
    return bytes_.data() + visit * simd::rounded_bytes(meta_->padded_dimensions);
  }

  const storage::Meta* meta_;
  QueryPoint point_;
  BucketWalk walk_;
  query::Effort effort_{};
  query::Collector* collector_ = nullptr;

  Stage stage_ = Stage::scan;
  bool scanned_all_ = false;
  bool by_radius_ = false;
  bool is_stretched_;
  float radius_score_ = 0;
  float exact_bound_ = 0;  // The collector's, as a score; under a stretch, that of the scan.
  float scan_bound_ = 0;
  KthLeast sketched_;
  KthLeast refined_;
  Yield yield_;

  // When either is full, the candidates are refined and reranked before the scan goes on.
  std::vector<Visit> visits_;
  Candidates candidates_;
  std::vector<std::int8_t> bytes_;

  std::vector<std::int32_t> unrefined_;  // Numbers of candidates.
  std::size_t unrefined_count_ = 0;
  std::vector<Finalist> finalists_;
  std::size_t reranked_ = 0;
};

}  // namespace nearstone::lsh
