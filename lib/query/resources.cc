#include "lib/query/resources.h"

#include <algorithm>

namespace nearstone::query {
namespace {

// Outgrowing the plan costs the caches their content, so it is as generous as the memory allows.
storage::Meta with_room_to_grow(const storage::Meta& meta, std::size_t memory) {
  storage::Meta planned = meta;
  for (const std::uint64_t eighths : {24, 12, 9}) {
    for (std::size_t i = 0; i < meta.columns.size(); ++i) {
      const auto [pages, bytes, largest] = meta.columns.at(i);
      planned.columns.at(i) = {pages * eighths / 8 + 64,
                               bytes * eighths / 8 + std::min(memory / 256, 2 * storage::mib),
                               std::max<std::uint64_t>(largest * 9 / 8, 256 * storage::kib)};
    }
    planned.rows = meta.rows * eighths / 8 + 2048;
    if (storage::PageCaches::bytes_to_hold(planned, true) <= memory / 4 * 3) break;
  }
  return planned;
}

}  // namespace

Slot::Slot(const storage::Meta& meta, std::optional<hashing::Planner>& planner) : collector(meta) {
  if (meta.has_tables()) {
    search.emplace<hashing::Search>(meta, *planner);
  } else if (meta.kind == Kind::lsh) {
    search.emplace<lsh::Search>(meta);
  } else {
    search.emplace<kdtree::Search>(meta);
  }
}

Resources::Resources(const storage::Meta& meta, const Means& given)
    : means(given),
      workers(given.threads),
      budget_(given.memory),
      planned_(given.is_live ? with_room_to_grow(meta, budget_.total()) : meta),
      shares(planned_, budget_, workers.count()),
      spares(shares.spares),
      recent_matches(shares.matches),
      caches(planned_, given.is_live, budget_, shares.contexts) {
  if (meta.has_tables()) planner.emplace(planned_);
  idle_.reserve(shares.contexts);
}

bool Resources::suits(const storage::Tally& tally) const {
  return means.is_live && tally.rows <= planned_.rows &&
         std::ranges::equal(tally.columns, planned_.columns,
                            [](const auto& size, const auto& most) {
                              return size.pages <= most.pages && size.bytes <= most.bytes &&
                                     size.largest <= most.largest;
                            });
}

Resources::Lease Resources::lease() {
  std::unique_lock lock(mutex_);
  if (idle_.empty() && contexts_.size() < shares.contexts) {
    contexts_.push_back(std::make_unique<Context>(Context{{caches, planned_, contexts_.size()}}));
    idle_.push_back(contexts_.back().get());
  }
  released_.wait(lock, [&] { return !idle_.empty(); });
  Lease lease(idle_.back(), {this});
  idle_.pop_back();
  return lease;
}

void Resources::Release::operator()(Context* context) const {
  const std::lock_guard lock(resources->mutex_);
  resources->idle_.push_back(context);
  resources->released_.notify_one();
}

}  // namespace nearstone::query
