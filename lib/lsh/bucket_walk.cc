#include "lib/lsh/bucket_walk.h"
#include "lib/attributes/partial_matches.h"

#include <cmath>

namespace nearstone::lsh {

using storage::Column;

BucketWalk::BucketWalk(const storage::Meta& meta)
    // A small page is scanned in less time than memory takes to answer.
    : router_(meta),
      distance_(meta.padded_dimensions <= 256 ? 2 : 1),
      tables_(simd::table_bytes(meta.padded_dimensions)) {}

void BucketWalk::start(const QueryPoint& query, const query::Request& request) {
  query_ = &query;
  matches_ = request.matches;
  partial_ = request.partial;
  router_.start(query, matches_);
  visited_ = passed_over_ = 0;
  evenness_ = {};
  nearest_centre_ = std::numeric_limits<float>::infinity();
}

BucketWalk::State BucketWalk::advance(storage::PageReader& reader, float last_key, std::size_t most,
                                      std::int8_t* bytes) {
  if (!router_.look_ahead(reader, distance_ + 2)) return State::waiting;
  const std::span<const Stop> upcoming = router_.upcoming();
  if (most == 0 || upcoming.empty() || upcoming[0].key > last_key) return State::finished;
  const storage::Page page = reader.find(Column::buckets, upcoming[0].page);
  if (!page) {
    want_buckets(reader, last_key, most);
    return State::waiting;
  }
  bucket_ = storage::view_bucket(page.data());
  if (partial_ != nullptr && !partial_->knows(bucket_.rows, bucket_.count)) return State::waiting;
  // While this bucket is scanned, a later one is on its way from memory.
  const bool likely = distance_ < upcoming.size() && upcoming[distance_].key <= last_key;
  ahead_ = likely ? reader.find_cached(Column::buckets, upcoming[distance_].page).bytes()
                  : storage::Bytes();
  reader.prefetch_slot(Column::buckets, upcoming.back().page);
  stop_ = upcoming[0];
  router_.pass();

  if (matches_ != nullptr) {
    const std::size_t count = matches_->select(bucket_.rows, bucket_.count, matching_.data());
    evenness_.add_bucket(count, bucket_.count);
    if (count == 0) {
      ++passed_over_;
      return State::passed_over;
    }
  }
  ++visited_;
  frame_ = query_->frame(bucket_.centre.data(), bytes);
  query_->kernels().make_tables(bytes, bucket_.centre.size(), tables_.data());
  nearest_centre_ = std::min(nearest_centre_, frame_.base);
  return State::at_bucket;
}

void BucketWalk::want_buckets(storage::PageReader& reader, float last_key, std::size_t most) {
  // Nothing says yet how far the first wave should reach.
  const std::size_t wave = std::min<std::size_t>(most, visited_ == 0 ? 8 : 32);
  reader.want(Column::buckets, router_.upcoming()[0].page);
  router_.look_ahead(reader, wave);
  const std::span<const Stop> upcoming = router_.upcoming();
  for (std::size_t i = 1; i < std::min(wave, upcoming.size()) && upcoming[i].key <= last_key; ++i) {
    if (!reader.find(Column::buckets, upcoming[i].page))
      reader.want(Column::buckets, upcoming[i].page);
  }
}

std::size_t BucketWalk::scan(float threshold, float deviations, const simd::Passed& passed) const {
  const float error = sketch_error * frame_.length;
  const std::size_t count = query_->kernels().scan_sketches(
      bucket_,
      {tables_.data(), frame_.base, frame_.step, deviations * error, error, threshold, ahead_},
      passed);
  if (matches_ == nullptr) return count;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint16_t entry = passed.entries[kept] = passed.entries[i];
    passed.lowest[kept] = passed.lowest[i];
    passed.highest[kept] = passed.highest[i];
    kept += matching_[entry / 64] >> entry % 64 & 1;
  }
  return kept;
}

StopRule BucketWalk::rule(float bound, bool by_radius) const {
  if (query_->is_dot()) return {-StopRule::infinity, bound, 1};
  // The hits of a small radius are mostly those of queries in dense places, whose bounds are low.
  if (by_radius) bound = std::max(bound, nearest_centre_);
  // A centre that may be the nearest is always tried. How far beyond it the neighbours' centres lie
  // grows with the bound, and faster once that is the larger of the two.
  return {nearest_centre_, std::max(nearest_centre_, (nearest_centre_ + bound) / 2), bound};
}

}  // namespace nearstone::lsh
