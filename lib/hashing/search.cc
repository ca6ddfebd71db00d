#include "lib/hashing/search.h"

#include <algorithm>
#include <numeric>

namespace nearstone::hashing {
namespace {

using storage::Column;

constexpr std::size_t max_candidates = 2048;
constexpr std::size_t pass_room = TableWalk::pages_per_pass * storage::max_table_entries;
constexpr std::size_t max_round = 256;
// A search that has met so many rows goes on with a sweep, which need not remember them.
constexpr std::size_t max_seen = 65536 - max_candidates - pass_room;
// Under the caller's own count of probes, the sketches lose next to nothing.
constexpr double least_loss = 0.004;
// Measuring an item costs as much as scanning so many entries.
constexpr std::size_t item_cost = 16;

}  // namespace

std::size_t Search::memory_for(const storage::Meta& meta) {
  return sizeof(Search) + 4 * (max_candidates + pass_room) * sizeof(Candidate) +
         std::min<std::size_t>(40 * meta.count, 640 * storage::kib) + 128 * meta.padded_dimensions +
         (is_document(meta.value_type) ? 256 : 32) * storage::kib;
}

Search::Search(const storage::Meta& meta, Planner& planner)
    : meta_(&meta), planner_(&planner), walk_(meta) {}

void Search::start(const std::optional<query::Effort>& effort, query::Collector& collector) {
  collector_ = &collector;
  probes_left_ = effort ? effort->probes : SIZE_MAX;
  counts_probes_ = probes_left_ != SIZE_MAX;
  const double loss = counts_probes_ ? least_loss : effort ? effort->loss : 0;
  if (!book_ || book_->loss != loss) book_ = planner_->book_for(loss);
  // Without a bound every entry is a candidate, so the first should be few.
  walk_.start(collector.query(), collector.request().has_radius() ? TableWalk::pages_per_pass : 2);
  seen_.clear();
  candidates_.clear();
  finalists_.clear();
  step_ = probed_ = reranked_ = 0;
  is_sweeping_ = is_scanning_ = false;
  found_.clear();
  unrefined_ = {};
  planned_bound_ = -1;
  update_plan();
  prefix_ = plan_.prefix;
  if (plan_.steps != Plan::unreachable) return;
  // The bound is yet to be found, so it begins with the shortest prefix whose buckets are small.
  const std::vector<float>& crowds = meta_->tables.crowds;
  while (prefix_ < crowds.size() && crowds[prefix_ - 1] > 2 * probe_cost) ++prefix_;
}

std::uint64_t Search::cost_of_items() const {
  return collector_->request().eligible(*meta_) * item_cost;
}

void Search::update_plan() {
  double bound = collector_->bound();
  // Any of the items that tie for the last place will do.
  if (meta_->family == Family::bits && collector_->request().takes_any_tie &&
      collector_->missing() == 0)
    bound = std::max(bound - 1, 0.0);
  if (std::exchange(planned_bound_, bound) != bound)
    plan_ = planner_->plan(*book_, bound, walk_.reach());
}

bool Search::resume(storage::PageReader& reader) {
  // Reading a refinement from disk would take as long as reading its item.
  const std::uint64_t refinements = meta_->size(Column::refinements).pages;
  refines_ = refinements > 0 && reader.store().resident_pages(Column::refinements) == refinements;
  while ((!is_scanning_ || scan(reader)) && rerank(reader)) {
    if (collector_->is_settled() || collector_->is_deferred()) return true;
    if (collector_->has_grown()) return false;
    left_over_ = candidates_.size();
    is_scanning_ = !walk_.is_done() || begin_round();
    if (is_scanning_) continue;
    if (candidates_.empty() || collector_->is_deferred()) return true;
    choose_finalists(true);
  }
  return false;
}

// False if there is no more to probe.
bool Search::begin_round() {
  if (is_sweeping_ || probes_left_ == 0) return false;
  const std::size_t tables = meta_->tables.count;
  const std::size_t all_steps = planner_->order().size() * tables;
  const bool is_reachable = plan_.steps != Plan::unreachable;
  const bool is_on_plan = is_reachable && plan_.prefix >= prefix_ && !counts_probes_;
  if (is_on_plan) {
    if (step_ >= plan_.steps) return false;
    prefix_ = plan_.prefix;
  } else if (step_ == all_steps && prefix_ > 1) {
    --prefix_;
    step_ = 0;
  }
  const std::size_t left = (is_on_plan ? plan_.steps : all_steps) - step_;
  if (!counts_probes_) {
    // What is yet to be probed is taken to cost as much as what has been.
    const std::uint64_t spent = probed_ * probe_cost + walk_.scanned();
    const std::uint64_t sweep_cost = is_sweep_cheaper() ? meta_->count / 2 : cost_of_items();
    const bool is_dear = !is_reachable || spent * left > sweep_cost * probed_;
    // Further probes may well lower a bound, and a sweep is the cheaper for that too.
    if (left == 0 || (is_dear && (is_bound_final() || spent > sweep_cost / 8)))
      return begin_sweep();
  }
  const std::size_t size = is_bound_final() && probed_ > 0 ? max_round : std::max(tables, probed_);
  add_steps(std::min({left, size, max_round, probes_left_}));
  return !walk_.is_done();
}

void Search::add_steps(std::size_t count) {
  const std::size_t tables = meta_->tables.count;
  std::size_t table = step_ % tables;
  const Flips* flips = planner_->order().data() + step_ / tables;
  for (std::size_t i = 0; i < count; ++i) {
    walk_.add_probe(table, *flips, prefix_);
    if (++table < tables) continue;
    table = 0;
    ++flips;
  }
  step_ += count;
  probed_ += count;
  probes_left_ -= count;
}

bool Search::begin_sweep() {
  is_sweeping_ = true;
  if (!is_sweep_cheaper() && collector_->defer()) return false;
  walk_.add_sweep();
  return true;
}

// Two sets of unlike size cannot be near.
bool Search::has_fitting_size(const Candidate& candidate) const {
  if (!is_document(meta_->value_type) || meta_->metric != Metric::jaccard) return true;
  const auto [smaller, larger] = std::minmax<double>(
      {static_cast<double>(candidate.size), static_cast<double>(collector_->query().dimensions)});
  return sets::share_apart(larger - smaller, larger) <= collector_->bound();
}

// Makes candidates of what a pass has found. False if it must wait for a fetch.
bool Search::admit(storage::PageReader& reader) {
  if (!unrefined_.empty() && !walk_.refine(reader, unrefined_)) return false;
  std::size_t near = 0;
  for (const Candidate one : found_) {
    found_[near] = one;
    near += one.different <= final_limit() ? 1 : 0;
  }
  for (const Candidate& one : std::span(found_).first(near)) {
    if (collector_->skips(storage::Row{one.row}) || !has_fitting_size(one)) continue;
    if (is_sweeping_ ? !seen_.contains(one.row) : seen_.insert(one.row)) candidates_.push_back(one);
  }
  found_.clear();
  if (seen_.size() > max_seen && !is_sweeping_) begin_sweep();
  return true;
}

// Goes on until the round ends or there are many candidates. False if it must wait for a fetch.
bool Search::scan(storage::PageReader& reader) {
  const std::size_t most = std::min(max_candidates, collector_->request().enough);
  // Where that is cheap, or much is yet to be scanned, the bound is worth lowering often.
  const bool is_eager = is_sweeping_ || has_whole_sketches(*meta_) || collector_->missing() > 0;
  const std::size_t soon =
      is_eager && !is_bound_final() ? left_over_ + 4 * collector_->request().k + 16 : most;
  while (walk_.is_in_pass() || admit(reader)) {
    if (collector_->is_deferred()) return true;
    if (walk_.is_done() || candidates_.size() >= std::min(most, soon)) {
      is_scanning_ = false;
      choose_finalists(is_bound_final() || has_whole_sketches(*meta_) || left_over_ > most / 2);
      return true;
    }
    if (!walk_.pass(reader, plan_.limit, found_)) break;
    if (refines_) unrefined_ = found_;
  }
  return false;
}

// Until the end only the best few are measured: they lower the bound, which rules out most others.
void Search::choose_finalists(bool all) {
  std::erase_if(candidates_, [&](const Candidate& one) { return one.different > final_limit(); });
  const std::size_t k = std::min<std::size_t>(collector_->request().k, meta_->count);
  const std::size_t count = all ? candidates_.size() : std::min(k + 6, candidates_.size());
  reranked_ = 0;
  if (count == 0) return;
  // A counting sort.
  std::array<std::uint16_t, 64 * (storage::max_sketch_words + storage::max_refinement_words) + 2>
      places;  // NOLINT(*-member-init)
  const auto [least, most] = std::ranges::minmax(candidates_, {}, &Candidate::different);
  const auto used =
      std::span(places).subspan(least.different, most.different - least.different + 2);
  std::ranges::fill(used, 0);
  for (const Candidate& one : candidates_) ++places[one.different + 1];
  std::partial_sum(used.begin(), used.end(), used.begin());
  finalists_.resize(candidates_.size());
  for (const Candidate& one : candidates_) finalists_[places[one.different]++] = one;
  candidates_.assign(finalists_.begin() + count, finalists_.end());
  finalists_.resize(count);
}

// False if it must wait for a fetch.
bool Search::rerank(storage::PageReader& reader) {
  const auto is_open = [&](std::size_t i) {
    return i < finalists_.size() && finalists_[i].different <= final_limit();
  };
  const std::size_t distance =
      std::clamp<std::size_t>(8 * storage::kib / (meta_->value_bytes() + 1), 2, 12);
  for (std::size_t slots = reranked_, items = reranked_; is_open(reranked_); ++reranked_) {
    for (; slots < reranked_ + 2 * distance && is_open(slots); ++slots)
      reader.prefetch_slot(Column::items, finalists_[slots].row);
    for (; items < reranked_ + distance && is_open(items); ++items) {
      const storage::Page item = reader.find_cached(Column::items, finalists_[items].row);
      if (item) storage::prefetch(item.data(), std::min<std::size_t>(item.bytes().size(), 4096));
    }
    const std::uint32_t row = finalists_[reranked_].row;
    const storage::Page item = reader.find(Column::items, row);
    if (!item) break;
    if (storage::is_vacant(item.bytes())) continue;  // Its entries outlast a removed item.
    collector_->offer(storage::Row{row}, item.bytes());
    update_plan();
    if (collector_->is_settled()) return true;
  }
  // Those that are sure to be needed, or one wave of those that may be.
  std::size_t room =
      std::max<std::size_t>(std::min(collector_->missing(), collector_->request().enough), 32);
  for (std::size_t i = reranked_; is_open(i) && room > 0; ++i) {
    if (reader.find(Column::items, finalists_[i].row)) continue;
    const std::size_t bytes = meta_->value_bytes() + sizeof(storage::DocumentSize) +
                              finalists_[i].size + meta_->longest_id;
    room = reader.want(Column::items, finalists_[i].row, bytes) ? room - 1 : 0;
  }
  if (is_open(reranked_)) return false;
  finalists_.clear();
  reranked_ = 0;
  return true;
}

}  // namespace nearstone::hashing
