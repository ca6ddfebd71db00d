#include "lib/lsh/tracer.h"

#include <algorithm>

namespace nearstone::lsh {

Tracer::Tracer(const storage::Meta& meta)
    : meta_(&meta),
      point_(Space(meta)),
      walk_(meta),
      bytes_(simd::rounded_bytes(meta.padded_dimensions)),
      // What is not met by then counts as needing every bucket.
      most_buckets_(std::max<std::size_t>(2048, meta.size(storage::Column::buckets).pages / 16)) {}

bool Tracer::start(Vector query) {
  if (!point_.start(query)) return false;
  point_.rotate();
  walk_.start(point_);
  return true;
}

template <class Visitor>
void Tracer::walk(storage::PageReader& reader, std::size_t most, Visitor visit) {
  const auto resume = [&] {
    const storage::PageReader::Turn turn(reader);
    while (true) {
      const auto state = walk_.advance(reader, infinity, most - walk_.visited(), bytes_.data());
      if (state != BucketWalk::State::at_bucket) return state == BucketWalk::State::finished;
      if (!visit()) return true;
    }
  };
  while (!resume()) reader.fetch();
}

std::size_t Tracer::scan(float threshold) {
  return walk_.scan(threshold, 0, {entries_.data(), estimates_.data(), highest_.data()});
}

double Tracer::radius_for(storage::PageReader& reader, Vector query, std::size_t count) {
  if (is_stretched(*meta_) || !start(query)) return infinity;
  KthLeast& kth = bounds_[0];
  kth.start(count);
  walk(reader, 16, [&] {
    const std::size_t passed = scan(kth.value());
    for (std::size_t i = 0; i < passed; ++i) highest_[i] += highest_[i] - estimates_[i];
    kth.offer(point_.kernels(), {highest_.data(), passed});
    return true;
  });
  return point_.distance_of(bound(0));
}

Needs Tracer::trace(storage::PageReader& reader, Vector query, std::span<const TrueNeighbour> truth,
                    std::vector<storage::Row> left_out) {
  if (truth.size() < calibrated_ks.back() || !start(query)) return {};
  left_out_ = std::move(left_out);
  sightings_.clear();
  for (const auto& [row, distance] : truth) {
    if (distance <= truth[calibrated_ks.back() - 1].distance) sightings_.push_back({row, distance});
  }
  std::ranges::sort(sightings_, {}, &Sighting::row);
  may_be_true_.reset();
  for (const Sighting& one : sightings_) may_be_true_.set(number_of(one.row) % may_be_true_.size());
  for (std::size_t i = 0; i < k_count; ++i) bounds_.at(i).start(calibrated_ks.at(i));
  margins_.fill(-infinity);

  std::array<StopRule, k_count> rules{};
  rules.fill(walk_.rule(infinity));
  std::size_t unmet = sightings_.size();
  walk(reader, most_buckets_, [&] {
    for (std::size_t i = 0; i < k_count; ++i) {
      margins_.at(i) = std::max(margins_.at(i), rules.at(i).margin_to_reach(walk_.stop().key));
    }
    unmet -= note_sightings();
    for (std::size_t i = 0; i < k_count; ++i) rules.at(i) = walk_.rule(bound(i));
    return unmet > 0;
  });

  if (is_stretched(*meta_)) measure_sightings(reader, query);
  Needs needs;
  for (std::size_t i = 0; i < k_count; ++i) {
    needs.at(i) = needs_for(i, truth[calibrated_ks.at(i) - 1].distance);
  }
  return needs;
}

// Scans the bucket, moves the bounds, and returns the number of true neighbours in it.
std::size_t Tracer::note_sightings() {
  const storage::BucketPage& bucket = walk_.bucket();
  const auto first_from = [&](std::uint32_t row) {
    return std::ranges::lower_bound(sightings_, storage::Row{row}, {}, &Sighting::row);
  };
  here_.clear();
  if (bucket.rows.listed == nullptr) {
    for (Sighting& sighting :
         std::span(first_from(bucket.rows[0]), first_from(bucket.rows[bucket.count])))
      here_.emplace_back(&sighting, number_of(sighting.row) - bucket.rows[0]);
  }
  for (std::size_t entry = 0; bucket.rows.listed != nullptr && entry < bucket.count; ++entry) {
    const std::uint32_t row = bucket.rows[entry];
    if (!may_be_true_[row % may_be_true_.size()]) continue;
    const auto found = first_from(row);
    if (found != sightings_.end() && number_of(found->row) == row)
      here_.emplace_back(&*found, entry);
  }
  const std::size_t count = scan(here_.empty() ? bound(k_count - 1) : infinity);
  std::array<std::uint16_t, storage::max_page_entries> places{};
  for (std::size_t i = 0; i < count; ++i) places[entries_[i]] = i;
  for (const auto& [found, entry] : here_) {
    Sighting& sighting = *found;
    const std::size_t i = places[entry];
    sighting.margins = margins_;
    sighting.estimate = estimates_[i];
    sighting.error = highest_[i] - estimates_[i];
  }

  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (highest_[i] < bounds_.back().value() &&
        std::ranges::count(left_out_, storage::Row{bucket.rows[entries_[i]]}) == 0) {
      highest_[kept++] = highest_[i];
    }
  }
  for (KthLeast& kth : bounds_) kth.offer(point_.kernels(), {highest_.data(), kept});
  return here_.size();
}

void Tracer::measure_sightings(storage::PageReader& reader, Vector query) {
  metric::widen(query, wide_);
  const auto squared_distance = point_.kernels().of(meta_->value_type).squared_distance;
  std::vector<std::uint32_t> rows(sightings_.size());
  std::ranges::transform(sightings_, rows.begin(),
                         [](const Sighting& one) { return number_of(one.row); });
  reader.read_each(storage::Column::items, rows, [&](std::size_t i, storage::Bytes item) {
    sightings_[i].euclidean = std::sqrt(squared_distance(wide_.data(), item.data(), wide_.size()));
  });
}

std::vector<Need> Tracer::needs_for(std::size_t i, double kth_distance) const {
  // No bound that a search applies to a sketch is below this one.
  const float lowest_bound = std::min(bound(i), point_.score_of(kth_distance));
  std::vector<Need> needs;
  for (const Sighting& sighting : sightings_) {
    if (sighting.distance > kth_distance) continue;
    const float excess = sighting.estimate - lowest_bound;
    Need& need =
        needs.emplace_back(Need{sighting.margins.at(i), excess <= 0 ? 0 : excess / sighting.error});
    if (!is_stretched(*meta_) || sighting.euclidean == 0) continue;
    need.deviations = point_.score_of(sighting.euclidean) / bound(i);
    need.ratio = static_cast<float>(sighting.euclidean / kth_distance);
  }
  // Any of the items tied for the last place will do.
  std::ranges::sort(needs, {}, &Need::margin);
  return {needs.begin(), needs.begin() + calibrated_ks.at(i)};
}

}  // namespace nearstone::lsh
