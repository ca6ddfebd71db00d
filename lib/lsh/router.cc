#include "lib/lsh/router.h"

#include <cmath>
#include <limits>

namespace nearstone::lsh {
namespace {

using storage::Column;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::size_t max_height = 16;

// A node's key says little about its best entry, so this many nodes are open before the next entry
// is taken from among them.
std::size_t nodes_to_open(std::size_t taken) {
  return 4 + static_cast<std::size_t>(2 * std::sqrt(static_cast<float>(taken))) + taken / 32;
}

}  // namespace

void Router::Level::clear() {
  opened = passed = 0;
  left_out = 0;
  pages.clear();
  keys.clear();
  minima.clear();
  taken.clear();
}

void Router::Level::take_best(const simd::Kernels& kernels) {
  const auto [key, place] = kernels.take_least(keys.data(), minima.data(), minima.size());
  taken.push_back({key, pages[place]});
}

Router::Router(const storage::Meta& meta)
    : meta_(&meta),
      levels_(max_height),
      bytes_(simd::rounded_bytes(meta.padded_dimensions)),
      products_(storage::max_page_entries) {}

void Router::start(const QueryPoint& query, const attributes::Matches* matches) {
  query_ = &query;
  matches_ = matches != nullptr && matches->knows_cells() ? matches : nullptr;
  for (std::size_t level = 0; level < height_; ++level) levels_[level].clear();
  height_ = 0;
}

bool Router::fill(storage::PageReader& reader, std::size_t level, std::size_t count) {
  if (height_ == 0) {
    const std::uint32_t root = meta_->root;
    const storage::Page page = reader.find(Column::nodes, root);
    if (!page) {
      reader.want(Column::nodes, root);
      return false;
    }
    const storage::NodePage node = storage::view_node(page.data());
    height_ = std::min<std::size_t>(node.level + 1, max_height);
    open(node, levels_[height_ - 1]);
  }
  Level& here = levels_[level];
  while (here.upcoming().size() < count) {
    if (level + 1 < height_) {
      const std::size_t opened = here.opened;
      const std::size_t least = opened + (here.taken.size() == here.pages.size() ? 1 : 0);
      const std::size_t wanted = std::max(
          least, nodes_to_open(here.taken.size()) + static_cast<std::size_t>(here.left_out));
      if (wanted > opened && !open_nodes(reader, level, wanted - opened)) return false;
      if (here.opened > opened && here.left_out > 0) continue;
    }
    if (here.taken.size() == here.pages.size()) break;
    here.take_best(query_->kernels());
  }
  return true;
}

bool Router::open_nodes(storage::PageReader& reader, std::size_t level, std::size_t count) {
  if (!fill(reader, level + 1, count)) return false;
  Level& above = levels_[level + 1];
  bool waiting = false;
  for (const Stop& stop : above.upcoming().first(std::min(count, above.upcoming().size()))) {
    const storage::Page page = reader.find(Column::nodes, stop.page);
    if (!page) {
      reader.want(Column::nodes, stop.page);
      waiting = true;
    } else if (!waiting) {
      const storage::NodePage node = storage::view_node(page.data());
      if (node.level != level) reader.store().database().throw_damaged("its router is uneven");
      open(node, levels_[level]);
      ++above.passed;
    }
  }
  return !waiting;
}

void Router::open(const storage::NodePage& node, Level& level) {
  const simd::Kernels& kernels = query_->kernels();
  const std::size_t count = node.children.size();
  ++level.opened;
  const bool filters = matches_ != nullptr && node.level == 0;
  const auto has_matches = [&](std::uint32_t bucket) { return matches_->may_lie_in_cell(bucket); };
  const std::size_t kept = filters ? std::ranges::count_if(node.children, has_matches) : count;
  level.left_out += static_cast<float>(count - kept) / static_cast<float>(count);
  if (kept == 0) return;
  const Frame frame = query_->frame(node.centre.data(), bytes_.data());
  kernels.multiply_codes(node.codes.data(), bytes_.data(), count, node.centre.size(),
                         products_.data());

  const std::size_t first = level.pages.size();
  level.pages.insert(level.pages.end(), node.children.begin(), node.children.end());
  level.keys.resize(storage::round_up(first + count, simd::key_block), infinity);
  // An entry whose estimate is rough gets the benefit of the doubt.
  const float doubt = code_error * frame.length;
  const float* offsets = query_->is_filing() ? node.squares : node.offsets.data();
  const float gain_factor = query_->is_filing() ? distance_gain(*meta_) : 1;
  float* keys = &level.keys[first];
  const auto first_place = static_cast<std::uint32_t>(first);
  for (std::uint32_t i = 0; i < static_cast<std::uint32_t>(count); ++i) {
    const float gain = gain_factor * node.gains[i];
    keys[i] = simd::tag_key(frame.estimate(offsets[i], gain, products_[i]) - gain * doubt,
                            first_place + i);
  }
  if (kept < count) {
    for (std::uint32_t from = 0, to = 0; from < count; ++from) {
      const float key = std::exchange(keys[from], infinity);
      if (!has_matches(node.children[from])) continue;
      level.pages[first + to] = node.children[from];
      keys[to] = simd::tag_key(key, first_place + to);
      ++to;
    }
    level.pages.resize(first + kept);
    level.keys.resize(storage::round_up(first + kept, simd::key_block));
  }
  const std::size_t blocks = level.keys.size() / simd::key_block;
  level.minima.resize(storage::round_up(blocks, 16), infinity);
  for (std::size_t block = first / simd::key_block; block < blocks; ++block) {
    level.minima[block] = kernels.least(&level.keys[block * simd::key_block], simd::key_block);
  }
}

}  // namespace nearstone::lsh
