#include "lib/lsh/search.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numbers>
#include <utility>

#include "lib/lsh/encoding.h"

namespace nearstone::lsh {
namespace {

using storage::Column;

constexpr std::size_t max_candidates = 4096;
constexpr std::size_t candidate_room = max_candidates + storage::max_page_entries + 16;
constexpr std::size_t group_size = 128;  // Candidates whose refinements are in flight at once.
constexpr std::size_t frame_memory = 128 * storage::kib;

std::size_t max_visits(const storage::Meta& meta) {
  return frame_memory / simd::rounded_bytes(meta.padded_dimensions);
}

}  // namespace

std::size_t Search::memory_for(const storage::Meta& meta) {
  // The router notes every bucket that it meets, but few searches of a vast index meet most.
  const std::size_t router =
      16 * storage::kib +
      std::min<std::size_t>(32 * meta.size(Column::buckets).pages, 2 * storage::mib);
  return sizeof(Search) + frame_memory + max_visits(meta) * sizeof(Visit) + router +
         candidate_room * (20 + sizeof(Finalist)) + 32 * meta.padded_dimensions;
}

Search::Search(const storage::Meta& meta)
    : meta_(&meta),
      point_(Space(meta)),
      walk_(meta),
      is_stretched_(is_stretched(meta)),
      candidates_(candidate_room),
      bytes_(frame_memory),
      unrefined_(candidate_room) {
  finalists_.reserve(candidate_room);
}

void Search::start(const std::optional<query::Effort>& effort, query::Collector& collector) {
  if (!point_.start(collector.query())) {
    collector.defer();
    return;
  }
  point_.rotate();
  walk_.start(point_, collector.request());
  effort_ = *effort;
  collector_ = &collector;
  stage_ = Stage::scan;
  scanned_all_ = false;
  if (is_stretched_) {
    const double radius = collector.bound();
    radius_score_ = point_.score_of(radius > 0 ? radius * effort_.ratio : radius);
  }
  // A small radius says nothing of how far apart the buckets are, so a search by radius goes at
  // least as far as one for a few neighbours.
  by_radius_ =
      collector.request().has_radius() && collector.request().k > query::calibrated_ks.back();
  sketched_.start(by_radius_ ? default_k : collector.request().k);
  refined_.start(collector.request().k);
  yield_.start(collector.request().k, effort_);
  scan_bound_ = sketched_.value();
  visits_.clear();
  candidates_.count = 0;
  update_exact_bound();
}

void Search::update_exact_bound() {
  exact_bound_ = is_stretched_ ? scan_bound_ : point_.score_of(collector_->bound());
}

bool Search::resume(storage::PageReader& reader) {
  while (true) {
    if (stage_ == Stage::scan) {
      if (!scan(reader)) return false;
      if (collector_->is_deferred()) return true;
      begin_refining(reader);
    }
    if (stage_ == Stage::refine) {
      if (!refine(reader)) return false;
      begin_reranking(reader);
    }
    if (!rerank(reader)) return false;
    if (scanned_all_ || collector_->is_settled()) return true;
    visits_.clear();
    candidates_.count = 0;
    stage_ = Stage::scan;
    if (collector_->has_grown()) return false;
    update_exact_bound();
  }
}

// Without the scan's bound, which is rough and may well be too low for the very items that set it.
float Search::limit() const {
  return is_stretched_ ? exact_bound_ : std::min(exact_bound_, point_.widen(refined_.value()));
}

// Whether to begin again, in a way that suits the filter better.
bool Search::is_in_vain() const {
  if (collector_->request().partial != nullptr && walk_.passed_over() > walk_.visited() + 8)
    return true;
  return walk_.visited() + walk_.passed_over() / 4 > effort_.most_buckets;
}

bool Search::scan(storage::PageReader& reader) {
  const std::size_t most_visits = max_visits(*meta_);
  while (candidates_.count < max_candidates && visits_.size() < most_visits) {
    const float bound =
        is_stretched_ && !by_radius_ ? point_.widen(sketched_.value()) : scan_bound_;
    const float last_key = yield_.calls_for_more(walk_.are_matches_even())
                               ? std::numeric_limits<float>::infinity()
                               : walk_.rule(bound, by_radius_).last_key(effort_.margin);
    const auto state =
        walk_.advance(reader, last_key, effort_.probes - walk_.visited(), bytes_of(visits_.size()));
    if (state == BucketWalk::State::waiting) return false;
    scanned_all_ = state == BucketWalk::State::finished;
    if (scanned_all_) break;
    if (is_in_vain() && collector_->defer()) break;
    if (state == BucketWalk::State::passed_over) continue;
    const std::size_t first = candidates_.count;
    keep_candidates(reader);
    if (effort_.patience > 0 || collector_->request().k > query::calibrated_ks.back())
      yield_.add_bucket(likely_hits(first));
    // If the query is one of many equal items, these may well settle it.
    if (walk_.visited() == 1 && walk_.bucket().all_equal) break;
  }
  return true;
}

void Search::keep_candidates(const storage::PageReader& reader) {
  const std::size_t first = candidates_.count;
  std::size_t count = walk_.scan(
      scan_bound_, effort_.sketch_deviations,
      {&candidates_.entries[first], &candidates_.lowest[first], &candidates_.highest[first]});
  if (count == 0) return;
  const storage::BucketPage& bucket = walk_.bucket();
  std::transform(&candidates_.entries[first], &candidates_.entries[first + count],
                 &candidates_.rows[first],
                 [rows = bucket.rows](std::uint16_t entry) { return rows[entry]; });
  count = drop_needless(first, count);
  std::fill_n(&candidates_.visits[first], count, visits_.size());
  candidates_.count += count;
  visits_.push_back({walk_.frame(), walk_.stop().page, bucket.count});
  reader.prefetch_slot(Column::refinements, walk_.stop().page);

  sketched_.offer(point_.kernels(), {&candidates_.highest[first], count});
  scan_bound_ = point_.widen(sketched_.value());
  if (by_radius_) {
    scan_bound_ = std::max(scan_bound_, is_stretched_ ? radius_score_ : exact_bound_);
  } else if (is_stretched_) {
    scan_bound_ *= effort_.stretch;
  }
  if (is_stretched_) update_exact_bound();
}

// Among the candidates from `first` on.
std::size_t Search::likely_hits(std::size_t first) const {
  std::size_t hits = 0;
  for (std::size_t i = first; i < candidates_.count; ++i) {
    hits += (by_radius_ ? estimate_of(i) <= (is_stretched_ ? radius_score_ : exact_bound_)
                        : candidates_.highest[i] <= scan_bound_)
                ? 1
                : 0;
  }
  return hits;
}

float Search::estimate_of(std::size_t candidate) const {
  const float highest = candidates_.highest[candidate];
  return highest - (highest - candidates_.lowest[candidate]) / (1 + effort_.sketch_deviations);
}

// The row to leave out is no hit, and of equal items no more than k are.
std::size_t Search::drop_needless(std::size_t first, std::size_t count) {
  const storage::BucketPage& bucket = walk_.bucket();
  if (const auto left_out = collector_->left_out()) {
    const auto rows = std::span(candidates_.rows).subspan(first, count);
    const auto found = std::ranges::find(rows, number_of(*left_out));
    if (found != rows.end()) {
      const std::size_t place = first + (found - rows.begin());
      *found = rows[--count];
      candidates_.entries[place] = candidates_.entries[first + count];
      candidates_.lowest[place] = candidates_.lowest[first + count];
      candidates_.highest[place] = candidates_.highest[first + count];
    }
  }
  return bucket.all_equal ? std::min(count, collector_->request().k) : count;
}

void Search::begin_refining(const storage::PageReader& reader) {
  stage_ = Stage::refine;
  finalists_.clear();
  const std::size_t padded = storage::round_up(candidates_.count, 16);
  std::fill(&candidates_.lowest[candidates_.count], &candidates_.lowest[padded],
            std::numeric_limits<float>::infinity());
  const float bound = std::min({scan_bound_, limit(), std::numeric_limits<float>::max()});
  unrefined_count_ =
      point_.kernels().find_at_most(candidates_.lowest.data(), padded, bound, unrefined_.data());
  const std::uint64_t resident = reader.store().resident_pages(Column::refinements);
  if (!has_refinements(*meta_) || resident < meta_->size(Column::refinements).pages)
    choose_refinements(resident, bound);
}

// Refinements that do not stay in memory are read only where they should save more reads than they
// cost. What happens to be cached plays no part, so that a query always gets the same answer.
void Search::choose_refinements(std::uint64_t resident, float bound) {
  const auto cost_of_reading = [](std::size_t bytes) { return 32 * storage::kib + bytes; };
  for (const std::int32_t i : std::span(unrefined_).first(unrefined_count_)) {
    visits_[candidates_.visits[i]].doubtful += candidates_.highest[i] > bound ? 1 : 0;
  }
  for (Visit& visit : visits_) {
    // Exact distances rule out most doubtful candidates unread, and some share a block.
    const std::size_t saved = visit.doubtful * cost_of_reading(meta_->value_bytes()) / 3;
    const std::size_t cost =
        cost_of_reading(storage::refinement_bytes(visit.count, meta_->padded_dimensions));
    visit.to_refine = has_refinements(*meta_) && (visit.bucket < resident || saved > cost);
  }
}

void Search::find_refinements(const storage::PageReader& reader) {
  for (Visit& visit : visits_) {
    visit.refinements = nullptr;
    const storage::Page page = reader.find(Column::refinements, visit.bucket);
    if (page && visit.to_refine) {
      visit.refinements =
          storage::view_refinements(page.bytes(), visit.count, meta_->padded_dimensions);
      if (visit.refinements == nullptr) {
        reader.store().database().throw_damaged("a bucket and its refinements disagree");
      }
    }
  }
}

bool Search::refine(storage::PageReader& reader) {
  find_refinements(reader);

  std::array<std::int32_t, group_size> group;  // NOLINT(*-member-init)
  std::size_t grouped = 0;
  std::size_t waiting = 0;
  const Visit* wanted = nullptr;
  for (const std::int32_t i : std::span(unrefined_).first(unrefined_count_)) {
    const Visit& visit = visits_[candidates_.visits[i]];
    if (visit.refinements != nullptr) {
      group[grouped++] = i;
      if (grouped == group_size) refine_group({group.data(), std::exchange(grouped, 0)});
    } else if (visit.to_refine) {
      if (std::exchange(wanted, &visit) != &visit) reader.want(Column::refinements, visit.bucket);
      unrefined_[waiting++] = i;
    } else {
      finalists_.push_back({estimate_of(i), candidates_.lowest[i], candidates_.rows[i]});
    }
  }
  refine_group({group.data(), grouped});
  unrefined_count_ = waiting;
  return waiting == 0;
}

void Search::refine_group(std::span<const std::int32_t> group) {
  if (group.empty()) return;
  const std::size_t entry_size = storage::refinement_stride(meta_->padded_dimensions);
  // NOLINTBEGIN(*-member-init)
  std::array<const std::uint8_t*, group_size> codes;
  std::array<const std::int8_t*, group_size> bytes;
  std::array<std::int32_t, group_size> products;
  std::array<float, group_size> highest;
  std::array<Finalist, group_size> refined;
  // NOLINTEND(*-member-init)
  for (std::size_t i = 0; i < group.size(); ++i) {
    const std::size_t visit = candidates_.visits[group[i]];
    const std::uint8_t* entry =
        visits_[visit].refinements + candidates_.entries[group[i]] * entry_size;
    storage::prefetch(entry, entry_size);
    codes[i] = entry + sizeof(storage::Factors);
    bytes[i] = bytes_of(visit);
  }
  point_.kernels().multiply_scattered_codes(codes.data(), bytes.data(), group.size(),
                                            meta_->padded_dimensions, products.data());
  const float bound = limit();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < group.size(); ++i) {
    const Visit& visit = visits_[candidates_.visits[group[i]]];
    storage::Factors factors{};
    std::memcpy(&factors, codes[i] - sizeof factors, sizeof factors);
    const float estimate = visit.frame.estimate(factors.offset, factors.gain, products[i]);
    const float allowance =
        effort_.refined_deviations * code_error * factors.gain * visit.frame.length;
    // Two estimates differ by an error that is √2 times that of one.
    highest[kept] = estimate + (std::numbers::sqrt2_v<float> - 1) * allowance;
    refined[kept] = {estimate, estimate - allowance, candidates_.rows[group[i]]};
    kept += estimate - allowance <= bound ? 1 : 0;
  }
  refined_.offer(point_.kernels(), {highest.data(), kept});
  finalists_.insert(finalists_.end(), refined.begin(), refined.begin() + kept);
}

void Search::begin_reranking(const storage::PageReader& reader) {
  stage_ = Stage::rerank;
  reranked_ = 0;
  const float bound = limit();
  std::size_t kept = 0;
  for (const Finalist finalist : finalists_) {
    finalists_[kept] = finalist;
    kept += finalist.lowest <= bound && !collector_->skips(storage::Row{finalist.row}) ? 1 : 0;
  }
  finalists_.resize(kept);
  for (const Finalist& finalist : finalists_) reader.prefetch_slot(Column::items, finalist.row);
  std::ranges::sort(finalists_, {}, &Finalist::estimate);
  // Translating an address takes longer than reading from it, so all of those begin at once.
  for (const Finalist& finalist : std::span(finalists_).first(std::min<std::size_t>(kept, 24))) {
    const storage::Bytes item = reader.find_cached(Column::items, finalist.row).bytes();
    __builtin_prefetch(item.begin());
    __builtin_prefetch(item.end());
  }
}

// The best estimates go first, so that their exact distances rule out most of the others.
bool Search::rerank(storage::PageReader& reader) {
  const std::size_t distance =
      std::clamp<std::size_t>(16 * storage::kib / meta_->value_bytes(), 1, 24);
  const auto is_open = [&](std::size_t i) { return finalists_[i].lowest <= exact_bound_; };
  for (std::size_t ahead = reranked_; reranked_ < finalists_.size(); ++reranked_) {
    for (; ahead < std::min(finalists_.size(), reranked_ + distance); ++ahead) {
      const storage::Page item = reader.find_cached(Column::items, finalists_[ahead].row);
      if (item && is_open(ahead)) storage::prefetch(item.data(), item.bytes().size());
    }
    if (!is_open(reranked_)) continue;
    const std::uint32_t row = finalists_[reranked_].row;
    const storage::Page item = reader.find(Column::items, row);
    if (!item) break;
    if (storage::is_vacant(item.bytes()))
      reader.store().database().throw_damaged("a bucket names a vacant row");
    if (collector_->offer(storage::Row{row}, item.bytes())) update_exact_bound();
    if (collector_->is_settled()) return true;
  }
  // Those that are sure to be needed, or one wave of those that may be.
  std::size_t room = std::max<std::size_t>(collector_->missing(), 32);
  for (std::size_t i = reranked_; i < finalists_.size() && room > 0; ++i) {
    if (!is_open(i) || reader.find(Column::items, finalists_[i].row)) continue;
    room = reader.want(Column::items, finalists_[i].row) ? room - 1 : 0;
  }
  return reranked_ == finalists_.size();
}

}  // namespace nearstone::lsh
