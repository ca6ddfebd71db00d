// Goes through a query's buckets in the router's order, and scans their sketches.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "lib/lsh/evenness.h"
#include "lib/lsh/router.h"
#include "lib/query/batch.h"

namespace nearstone::lsh {

// A search goes on to a bucket while its key is at most `least`, or origin + margin * unit.
struct StopRule {
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  [[nodiscard]] float last_key(float margin) const {
    if (origin == infinity || margin == infinity) return infinity;
    return std::max(least, origin + margin * unit);
  }
  [[nodiscard]] float margin_to_reach(float key) const {
    return origin == infinity || key <= least ? -infinity : (key - origin) / unit;
  }

  float least;
  float origin;
  float unit;
};

class BucketWalk {
 public:
  enum class State : std::uint8_t { at_bucket, passed_over, waiting, finished };

  explicit BucketWalk(const storage::Meta& meta);

  // It passes over the buckets that hold no match of the request, and scans for those alone.
  void start(const QueryPoint& query, const query::Request& request = {});

  // Moves to the next bucket, unless its key is above `last_key`. While that one is not in memory,
  // wants it and those likely to follow, at most `most` in all. `bytes` receives the frame's.
  State advance(storage::PageReader& reader, float last_key, std::size_t most, std::int8_t* bytes);

  // These hold until the reader's turn ends.
  [[nodiscard]] const storage::BucketPage& bucket() const { return bucket_; }
  [[nodiscard]] const Stop& stop() const { return stop_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] std::size_t visited() const { return visited_; }
  [[nodiscard]] std::size_t passed_over() const { return passed_over_; }
  // Whether the filter, if any, seems to have nothing to do with where the items lie.
  [[nodiscard]] bool are_matches_even() const {
    return matches_ == nullptr || (!matches_->knows_cells() && evenness_.holds());
  }

  // Finds the entries whose estimate, less so many standard errors, is at most `threshold`. That is
  // their lowest score; their highest is one standard error above the estimate.
  [[nodiscard]] std::size_t scan(float threshold, float deviations,
                                 const simd::Passed& passed) const;

  // `bound` is the score that an item must beat.
  [[nodiscard]] StopRule rule(float bound, bool by_radius = false) const;

 private:
  void want_buckets(storage::PageReader& reader, float last_key, std::size_t most);

  const QueryPoint* query_ = nullptr;
  const attributes::Matches* matches_ = nullptr;
  attributes::PartialMatches* partial_ = nullptr;
  Router router_;
  std::size_t distance_;  // At which buckets are prefetched.
  std::size_t visited_ = 0;
  std::size_t passed_over_ = 0;
  Evenness evenness_;
  float nearest_centre_ = 0;

  Stop stop_{};
  storage::BucketPage bucket_{};
  std::array<std::uint64_t, storage::max_page_entries / 64> matching_{};
  Frame frame_{};
  storage::Bytes ahead_;
  std::vector<std::uint8_t> tables_;
};

}  // namespace nearstone::lsh
