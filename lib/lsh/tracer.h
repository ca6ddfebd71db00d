// Follows a search whose true answer is known, to learn what effort it needs.
#pragma once

#include <array>
#include <bitset>
#include <limits>
#include <span>
#include <vector>

#include "lib/lsh/bucket_walk.h"
#include "lib/lsh/kth_least.h"
#include "lib/query/effort.h"

namespace nearstone::lsh {

using query::calibrated_ks;
using query::k_count;
using query::Need;
using query::Needs;
using query::TrueNeighbour;

// The order of a query's buckets and the bounds on the way do not depend on the effort, so one walk
// answers for every effort.
class Tracer {
 public:
  explicit Tracer(const storage::Meta& meta);

  // A distance that very likely has `count` items within it, from the sketches of a few buckets.
  double radius_for(storage::PageReader& reader, Vector query, std::size_t count);

  // `truth` is sorted by distance, and has none of the rows that are `left_out`.
  Needs trace(storage::PageReader& reader, Vector query, std::span<const TrueNeighbour> truth,
              std::vector<storage::Row> left_out);

 private:
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  struct Sighting {
    storage::Row row;
    double distance;
    std::array<float, k_count> margins{infinity, infinity, infinity};
    float estimate = -infinity;
    float error = 1;
    double euclidean = 0;  // Its distance, under a stretch.
  };

  bool start(Vector query);
  // Calls `visit` at each bucket, until that returns false.
  template <class Visitor>
  void walk(storage::PageReader& reader, std::size_t most, Visitor visit);
  std::size_t scan(float threshold);
  std::size_t note_sightings();
  void measure_sightings(storage::PageReader& reader, Vector query);
  [[nodiscard]] float bound(std::size_t i) const { return point_.widen(bounds_.at(i).value()); }
  [[nodiscard]] std::vector<Need> needs_for(std::size_t i, double kth_distance) const;

  const storage::Meta* meta_;
  std::vector<double> wide_;
  QueryPoint point_;
  BucketWalk walk_;
  std::vector<std::int8_t> bytes_;
  std::size_t most_buckets_;
  std::vector<storage::Row> left_out_;
  std::vector<Sighting> sightings_;                      // Sorted by row.
  std::bitset<8192> may_be_true_;                        // By the low bits of a row.
  std::vector<std::pair<Sighting*, std::size_t>> here_;  // With their entries in the bucket.
  std::array<KthLeast, k_count> bounds_;
  std::array<float, k_count> margins_{};
  std::array<std::uint16_t, storage::max_page_entries + 1> entries_{};
  std::array<float, storage::max_page_entries + 1> estimates_{};
  std::array<float, storage::max_page_entries + 1> highest_{};
};

}  // namespace nearstone::lsh
