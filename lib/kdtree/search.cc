#include "lib/kdtree/search.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace nearstone::kdtree {
namespace {

using storage::Child;
using storage::max_leaf_items;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::size_t max_candidates = 4096;
constexpr std::size_t candidate_room = max_candidates + max_leaf_items + 32;
constexpr std::size_t max_visits = 512;
// What a scan reads first, in few dimensions.
constexpr std::size_t leaf_head = 512;
// Eviction and cancelling wait for a turn to end.
constexpr std::size_t pages_per_turn = 512;

}  // namespace

std::size_t Search::memory_for(const storage::Meta& meta) {
  return sizeof(Search) + 20 * candidate_room + max_visits * sizeof(Visit) + 64 * meta.dimensions;
}

Search::Search(const storage::Meta& meta)
    : space_(meta),
      kernels_(&simd::kernels()),
      by_distance_(kernels_->tree(space_.gauge(), space_.dimensions())),
      by_box_(kernels_->tree(simd::Gauge::extents, meta.dimensions)),
      point_(2 * space_.dimensions()),
      framed_(2 * space_.dimensions()),
      lowest_(candidate_room),
      highest_(candidate_room),
      places_(candidate_room),
      kept_(candidate_room),
      scratch_(candidate_room) {
  visits_.reserve(max_visits);
  walk_.framed = framed_.data();
  walk_.lowest = lowest_.data();
  walk_.highest = highest_.data();
  walk_.places = places_.data();
}

void Search::start(const std::optional<query::Effort>& effort, query::Collector& collector) {
  collector_ = &collector;
  const query::Request& request = collector.request();
  // An item to leave out takes a place among the nearest, and may lie in a subtree that is counted.
  walk_.k = request.k + (collector.left_out() && request.k < max_items ? 1 : 0);
  matches_ = request.matches;
  walk_.is_filtered = matches_ != nullptr;
  const bool counts = request.count_only && !collector.left_out() && !walk_.is_filtered;
  if (const metric::Box* box = collector.box()) {
    tree_ = by_box_;
    walk_.dimensions = space_.meta().dimensions;
    walk_.point = space_.is_on_sphere() ? nullptr : point_.data();
    if (walk_.point != nullptr) {
      space_.to_point(box->min(), point_.data());
      space_.to_point(box->max(), &point_[walk_.dimensions]);
    }
    walk_.min = box->min();
    walk_.max = box->max();
    walk_.wraps = box->wraps();
    walk_.limit = 0;
    walk_.covers = counts ? 1 : 0;
  } else {
    tree_ = by_distance_;
    space_.to_point(collector.wide_query().data(), point_.data());
    space_.prepare(walk_, point_.data());
    // Keys are compared by their bits, so the limit must not be -0.
    walk_.limit = request.has_radius() ? space_.key_of(std::abs(request.radius)) : infinity;
    walk_.covers = counts ? std::min(walk_.limit, walk_.far) : 0;
  }
  walk_.box_share = effort ? std::clamp(effort->margin, 1e-9F, 1.0F) : 1;
  walk_.nearest.fill(infinity);
  walk_.depth = walk_.covered = walk_.candidates = sifted_ = 0;
  walk_.too_deep = false;
  visits_.clear();
  step_ = {root_of(space_.meta()), 0, 0};
}

bool Search::may_have_matches(Child child) const {
  if (matches_ == nullptr || child.kind() == Child::node) return true;
  return child.kind() == Child::leaf ? matches_->may_lie_in_cell(child.number())
                                     : matches_->may_lie_below(child.number());
}

bool Search::resume(storage::PageReader& reader) {
  for (std::size_t pages = 0; step_.child.kind() != Child::none; ++pages) {
    while (step_.child.kind() != Child::none && !may_have_matches(step_.child))
      step_ = tree_->next(walk_);
    if (step_.child.kind() == Child::none) break;
    const auto [column, number] = page_of(step_.child, step_.page);
    const storage::Page page = reader.find(column, number);
    if (!page || pages == pages_per_turn || collector_->has_grown()) {
      hand_over();
      // The exact distances may have made the step needless.
      if (step_.key > walk_.box_limit()) step_ = tree_->next(walk_);
      want_pages(reader);
      return false;
    }
    if (step_.child.kind() == Child::leaf) {
      scan(reader, page);
    } else {
      step_ = tree_->descend(walk_, storage::view_subtree(page.data()), number,
                             step_.child.kind() == Child::node ? step_.child.number() : 0);
    }
  }
  if (walk_.too_deep) reader.store().database().throw_damaged("its tree is too deep");
  hand_over();
  collector_->add_count(walk_.covered);
  return true;
}

void Search::scan(const storage::PageReader& reader, storage::Page page) {
  storage::prefetch(page.data(), leaf_head);
  // The next step is taken early, so that its page is on its way during the scan.
  const bool is_early = walk_.limit != infinity;
  if (is_early) {
    step_ = tree_->next(walk_);
    const auto next = step_.child.kind() == Child::leaf
                          ? reader.find_cached(storage::Column::leaves, step_.child.number())
                          : storage::Page();
    if (next) storage::prefetch(next.data(), leaf_head);
  }

  const storage::LeafPage leaf = storage::view_leaf(page.data());
  const std::size_t before = walk_.candidates;
  walk_.matching = {};
  if (matches_ == nullptr ||
      matches_->select(leaf.rows, leaf.items.count, walk_.matching.data()) > 0)
    tree_->scan(walk_, leaf, static_cast<std::int32_t>(visits_.size() * max_leaf_items));
  if (walk_.candidates > before) visits_.push_back({leaf.items, leaf.rows});
  // Sifting takes as long as there are candidates, so it waits until they have grown by a part.
  if (walk_.k > simd::few && walk_.candidates >= std::max(walk_.k, sifted_ + sifted_ / 8 + 1)) {
    drop_far_candidates();
  }
  const std::size_t most =
      std::min({max_candidates, 3 * collector_->hits_per_report(), collector_->request().enough});
  if (walk_.candidates >= most || visits_.size() == max_visits) hand_over();
  if (!is_early || step_.key > walk_.box_limit()) step_ = tree_->next(walk_);
}

void Search::drop_far_candidates() {
  walk_.lower_limit(
      kernels_->value_at_rank(walk_.highest, walk_.candidates, walk_.k - 1, scratch_.data()).value);
  const std::span<const std::int32_t> kept = within_limit();
  for (std::size_t i = 0; i < kept.size(); ++i) {
    lowest_[i] = lowest_[kept[i]];
    highest_[i] = highest_[kept[i]];
    places_[i] = places_[kept[i]];
  }
  walk_.candidates = sifted_ = kept.size();
}

// The numbers of those candidates.
std::span<const std::int32_t> Search::within_limit() {
  std::fill_n(&lowest_[walk_.candidates], 16, infinity);
  const float limit = std::min(walk_.limit, std::numeric_limits<float>::max());
  return {kept_.data(),
          kernels_->find_at_most(walk_.lowest, storage::round_up(walk_.candidates, 16), limit,
                                 kept_.data())};
}

void Search::hand_over() {
  if (walk_.k > simd::few && walk_.candidates > std::max(walk_.k, sifted_)) drop_far_candidates();
  query::Offers& offers = collector_->offers();
  for (auto left = within_limit(); !left.empty(); left = left.subspan(offers.count)) {
    offers.count = std::min(left.size(), query::Offers::most);
    const std::int32_t* places = places_.data();
    const Visit* visits = visits_.data();
    for (std::size_t i = 0, count = offers.count; i < count; ++i) {
      const auto place = static_cast<std::uint32_t>(places[left[i]]);
      const Visit& visit = visits[place / max_leaf_items];
      offers.items[i] = visit.items[place % max_leaf_items];
      offers.rows[i] = storage::Row{visit.rows[place % max_leaf_items]};
    }
    collector_->take_offers();
  }
  walk_.candidates = sifted_ = 0;
  visits_.clear();
  if (step_.child.kind() != Child::none && tree_ == by_distance_) {
    walk_.limit = std::min(walk_.limit, space_.key_of(collector_->bound()));
  }
}

// The next page, and once there is a limit, those within it that come soonest.
void Search::want_pages(storage::PageReader& reader) {
  // False if the fetch is full.
  const auto want = [&](Child child, std::uint32_t parent) {
    const auto [column, number] = page_of(child, parent);
    return !may_have_matches(child) || reader.find_cached(column, number) ||
           reader.want(column, number);
  };
  if (step_.child.kind() == Child::none || !want(step_.child, step_.page) ||
      walk_.limit == infinity)
    return;
  for (std::size_t depth = walk_.depth; depth-- > 0;) {
    const simd::TreeWalk::Frame& frame = walk_.frames[depth];
    for (std::size_t entry = 0; entry < storage::node_width; ++entry) {
      if (frame.keys[entry] <= walk_.last_open_key() &&
          !want(frame.children[entry], walk_.pages[depth]))
        return;
    }
  }
}

}  // namespace nearstone::kdtree
