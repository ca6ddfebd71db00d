#include "lib/lsh/search.h"

#include <algorithm>
#include <array>

#include "lib/tune.h"

namespace nearstone::lsh {
namespace {

using storage::Column;

constexpr std::size_t max_candidates = 4096;
constexpr std::size_t frame_memory = 128 * storage::kib;

std::size_t max_visits(const storage::Meta& meta) {
  return frame_memory / simd::rounded_bytes(meta.padded_dimensions);
}

}  // namespace

std::size_t Search::memory_for(const storage::Meta& meta) {
  const std::size_t router = 64 * storage::kib;
  return sizeof(Search) + frame_memory + max_visits(meta) * sizeof(Visit) + router +
         2 * (max_candidates + storage::max_page_entries) * sizeof(Candidate) +
         32 * meta.padded_dimensions;
}

Search::Search(const storage::Meta& meta)
    : meta_(&meta), point_(Space(meta)), walk_(meta), bytes_(frame_memory) {
  candidates_.reserve(max_candidates + storage::max_page_entries);
  unrefined_.reserve(candidates_.capacity());
}

bool Search::start(Vector query, const Effort& effort, query::Collector& collector) {
  if (!point_.start(query)) return false;
  point_.rotate();
  walk_.start(point_);
  effort_ = effort;
  collector_ = &collector;
  stage_ = Stage::scan;
  scanned_all_ = false;
  exact_bound_ = point_.score_of(collector.bound());
  // A small radius says nothing of how far apart the buckets are, so a search by radius goes at
  // least as far as one for a few neighbours.
  by_radius_ = collector.request().has_radius() && collector.request().k > calibrated_ks.back();
  sketched_.start(by_radius_ ? default_k : collector.request().k);
  refined_.start(collector.request().k);
  scan_bound_ = sketched_.value();
  visits_.clear();
  candidates_.clear();
  return true;
}

bool Search::resume(storage::PageReader& reader) {
  while (true) {
    if (stage_ == Stage::scan) {
      if (!scan(reader)) return false;
      begin_refining(reader);
    }
    if (stage_ == Stage::refine) {
      if (!refine(reader)) return false;
      begin_reranking();
    }
    if (!rerank(reader)) return false;
    if (scanned_all_) return true;
    visits_.clear();
    candidates_.clear();
    stage_ = Stage::scan;
  }
}

// Without the scan's bound, which is rough and may well be too low for the very items that set it.
float Search::limit() const {
  return std::min(exact_bound_, point_.widen(refined_.value()));
}

bool Search::scan(storage::PageReader& reader) {
  const std::size_t most_visits = max_visits(*meta_);
  while (candidates_.size() < max_candidates && visits_.size() < most_visits) {
    const auto state = walk_.advance(reader, walk_.rule(scan_bound_).last_key(effort_.margin),
                                     effort_.probes - walk_.visited(), bytes_of(visits_.size()));
    if (state == BucketWalk::State::waiting) return false;
    scanned_all_ = state == BucketWalk::State::finished;
    if (scanned_all_) break;
    keep_candidates(reader);
  }
  return true;
}

void Search::keep_candidates(const storage::PageReader& reader) {
  const std::size_t count = walk_.scan(scan_bound_, effort_.sketch_deviations);
  counters[0]++; counters[1]+=walk_.bucket().count; counters[2]+=count;
  if (count == 0) return;
  const storage::BucketPage& bucket = walk_.bucket();
  const simd::Passed& passed = walk_.passed();
  const auto visit = static_cast<std::uint16_t>(visits_.size());
  visits_.push_back({walk_.frame(), walk_.stop().page, bucket.count});
  reader.find_cached(Column::refinements, walk_.stop().page).prefetch(32);
  // Of equal items no more than k can be hits.
  std::size_t room = bucket.all_equal ? collector_->request().k : count;
  static const float up = tune("UP", 1);
  for (std::size_t i = 0; i < count && room > 0; ++i) {
    const auto entry = static_cast<std::uint16_t>(passed.entries[i]);
    const storage::Row row{storage::number_of(bucket.first_row) + entry};
    if (collector_->leaves_out(row)) continue;
    const float estimate = passed.estimates[i];
    const float error = walk_.error_of(entry);
    sketched_.offer(estimate + up * error);
    candidates_.push_back({estimate, estimate - effort_.sketch_deviations * error, row, visit, entry});
    --room;
  }
  scan_bound_ = point_.widen(sketched_.value());
  if (by_radius_) scan_bound_ = std::max(scan_bound_, exact_bound_);
}

// Reading a bucket's refinements costs as much as reading its few candidates, so only those that
// stay in memory are used.
void Search::begin_refining(const storage::PageReader& reader) {
  stage_ = Stage::refine;
  const std::uint64_t resident = reader.store().resident_pages(Column::refinements);
  const float bound = std::min(scan_bound_, limit());
  std::size_t kept = 0;
  for (const Candidate& candidate : candidates_) {
    candidates_[kept] = candidate;
    kept += candidate.lowest <= bound ? 1 : 0;
  }
  candidates_.resize(kept);
  unrefined_.clear();
  std::erase_if(candidates_, [&](const Candidate& candidate) {
    const std::uint32_t bucket = visits_[candidate.visit].bucket;
    if (bucket < resident) unrefined_.push_back(candidate);
    return bucket < resident;
  });
}

bool Search::refine(storage::PageReader& reader) {
  constexpr std::size_t group = 64;
  const std::size_t entry_size = sizeof(storage::Factors) + meta_->padded_dimensions / 2;
  std::array<const std::uint8_t*, group> codes;    // NOLINT(*-member-init)
  std::array<const std::int8_t*, group> bytes;     // NOLINT(*-member-init)
  std::array<std::int32_t, group> products;        // NOLINT(*-member-init)
  std::array<Candidate, group> ready;              // NOLINT(*-member-init)
  std::size_t waiting = 0;
  std::size_t last_visit = visits_.size();
  storage::RefinementPage page;
  for (std::size_t next = 0; next < unrefined_.size();) {
    std::size_t count = 0;
    const float bound = limit();
    for (; next < unrefined_.size() && count < group; ++next) {
      const Candidate candidate = unrefined_[next];
      if (candidate.lowest > bound) continue;
      if (candidate.visit != last_visit) {
        last_visit = candidate.visit;
        const Visit& visit = visits_[last_visit];
        const storage::Page found = reader.find(Column::refinements, visit.bucket);
        page = found ? storage::view_refinements(found.data()) : storage::RefinementPage();
        if (!found) reader.want(Column::refinements, visit.bucket);
        if (found && page.entries.size() != storage::refinement_bytes(visit.count, meta_->padded_dimensions)) {
          reader.store().database().throw_damaged("a bucket and its refinements disagree");
        }
      }
      if (page.entries.empty()) {
        unrefined_[waiting++] = candidate;
        continue;
      }
      const std::uint8_t* entry = &page.entries[candidate.entry * entry_size];
      storage::prefetch(entry, entry_size);
      codes[count] = entry + sizeof(storage::Factors);
      bytes[count] = bytes_of(candidate.visit);
      ready[count++] = candidate;
    }
    counters[3]+=count;
    point_.kernels().multiply_scattered_codes(codes.data(), bytes.data(), count,
                                              meta_->padded_dimensions, products.data());
    for (std::size_t i = 0; i < count; ++i) {
      const Frame& frame = visits_[ready[i].visit].frame;
      storage::Factors factors{};
      std::memcpy(&factors, codes[i] - sizeof factors, sizeof factors);
      const float estimate = frame.estimate(factors.offset, factors.gain, products[i]);
      const float allowance = effort_.refined_deviations * code_error * factors.gain * frame.length;
      if (estimate - allowance > bound) continue;
      refined_.offer(estimate + allowance);
      candidates_.push_back({estimate, estimate - allowance, ready[i].row, 0, 0});
    }
  }
  unrefined_.resize(waiting);
  return waiting == 0;
}

void Search::begin_reranking() {
  stage_ = Stage::rerank;
  reranked_ = 0;
  std::erase_if(candidates_, [bound = limit()](const Candidate& one) { return one.lowest > bound; });
  std::sort(candidates_.begin(), candidates_.end(),
            [](const Candidate& a, const Candidate& b) { return a.estimate < b.estimate; });
}

// The best estimates go first, so that their exact distances rule out most of the others.
bool Search::rerank(storage::PageReader& reader) {
  constexpr std::size_t wave = 32;
  const std::size_t distance = std::clamp<std::size_t>(8192 / meta_->value_bytes(), 2, 16);
  const auto row_at = [&](std::size_t i) { return storage::number_of(candidates_[i].row); };
  for (std::size_t i = reranked_; i < std::min(candidates_.size(), reranked_ + wave); ++i) {
    reader.prefetch_slot(Column::items, row_at(i));
  }
  std::size_t prefetched = reranked_;
  for (; reranked_ < candidates_.size(); ++reranked_) {
    for (; prefetched < std::min(candidates_.size(), reranked_ + distance); ++prefetched) {
      if (prefetched + wave < candidates_.size()) {
        reader.prefetch_slot(Column::items, row_at(prefetched + wave));
      }
      if (candidates_[prefetched].lowest > exact_bound_) continue;
      if (const storage::Page item = reader.find(Column::items, row_at(prefetched))) {
        item.prefetch(meta_->value_bytes() + sizeof(std::uint64_t));
      }
    }
    if (candidates_[reranked_].lowest > exact_bound_) continue;
    const storage::Page item = reader.find(Column::items, row_at(reranked_));
    if (!item) break;
    if (collector_->offer(candidates_[reranked_].row, item.bytes())) {
      exact_bound_ = point_.score_of(collector_->bound());
    }
  }
  // Those that are sure to be needed, and one wave of those that may be.
  std::size_t room = std::max(wave, collector_->missing());
  for (std::size_t i = reranked_; i < candidates_.size() && room > 0; ++i) {
    if (candidates_[i].lowest > exact_bound_ || reader.find(Column::items, row_at(i))) continue;
    room = reader.want(Column::items, row_at(i)) ? room - 1 : 0;
  }
  return reranked_ == candidates_.size();
}

}  // namespace nearstone::lsh
