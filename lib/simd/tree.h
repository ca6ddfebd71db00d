// The state of a walk down a kdtree, and the kernels that move it on.
//
// The kernels work on float32 keys, which grow with distance. Each key that they compute stands for
// a range that holds the true one, whatever the rounding. They prune by the lower ends alone.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "storage/tree_pages.h"

namespace nearstone::simd {

// How a key is made of the gaps between the query and a point or box.
enum class Gauge : std::uint8_t {
  squares,  // Their sum of squares.
  sum,
  largest,
  power,    // The sum of their p-th powers, and if p is above 1, the p-th root of that.
  extents,  // For a box as the query: 0 for whatever touches it.
};

// Squares of coordinates within this limit, and their sums, fit a float.
inline constexpr double coordinate_limit = 1e15;

// A coordinate as a page holds it. It never falls as the coordinate rises.
inline float frame_coordinate(double coordinate, double origin) {
  return static_cast<float>(std::clamp(coordinate - origin, -coordinate_limit, coordinate_limit));
}

// A sum of squares allows this share of itself for the errors that do not grow with it.
inline constexpr float square_share = 0x1p-18F;

// So many least values can be kept in registers.
inline constexpr std::size_t few = 16;

// Far above the depth of any tree that can be built.
inline constexpr std::size_t max_tree_depth = 32;

// A node or leaf to go to. Its child is `none` when the walk has ended.
struct Step {
  storage::Child child;
  std::uint32_t page;  // The one that names the child.
  float key;
};

struct TreeWalk {
  // A node that has been opened. Keys are the bits of floats, which order as those do. The lowest
  // four give way to the entry's number, so that a minimum tells it.
  struct alignas(64) Frame {
    static constexpr std::int32_t entry_bits = storage::node_width - 1;
    static constexpr std::int32_t closed = 0x7fffffff;
    std::array<std::int32_t, storage::node_width> keys;
    std::array<storage::Child, storage::node_width> children;
  };

  [[nodiscard]] float box_limit() const { return limit * box_share; }
  [[nodiscard]] std::int32_t last_open_key() const {
    return std::bit_cast<std::int32_t>(box_limit()) | Frame::entry_bits;
  }
  [[nodiscard]] std::uint16_t matching_in(std::size_t block) const {
    return storage::load<std::uint16_t>(matching.data(), block);
  }
  // Takes the upper end of the k-th least range.
  void lower_limit(float key) { limit = std::min(limit, key < far ? key : limit); }

  std::array<Frame, max_tree_depth> frames;
  std::array<std::uint32_t, max_tree_depth> pages;  // Of the frames.
  std::size_t depth;
  bool too_deep;

  // The query: a point, or a box of values. If points rise as their values do, a box also has the
  // points of its corners, one after the other.
  std::size_t dimensions;
  const double* point;
  const double* min;
  const double* max;
  bool wraps;     // Whether the box's last dimension runs up from `min` and down from `max`.
  float* framed;  // Room for two points, less a page's origin.

  float p;
  float growth;       // Bounds the relative error of a key.
  float least_error;  // Bounds that error of a gap which owes nothing to float32.
  float far;          // From this key on, the upper end of a range means nothing.

  float limit;      // No hit has a greater key.
  float box_share;  // A box is passed over beyond this share of the limit; 1 is exact.
  float covers;     // Subtrees that lie wholly below this key are counted; 0 turns that off.
  std::uint64_t covered;

  // Under a filter, a bit for each item of the leaf that is to be scanned.
  bool is_filtered;
  std::array<std::uint64_t, storage::max_leaf_items / 64> matching;

  // If it is `few` or less, the least upper ends are kept in `nearest`, and lower the limit.
  std::size_t k;
  alignas(64) std::array<float, few> nearest;

  // The items that may be hits. A leaf needs room for all of its items and a block more.
  float* lowest;
  float* highest;
  std::int32_t* places;
  std::size_t candidates;
};

struct TreeKernels {
  // Opens a node, and then the nearest that are open, for as long as those are in this page.
  Step (*descend)(TreeWalk& walk, const storage::SubtreePage& subtree, std::uint32_t page,
                  std::uint32_t node);
  // Adds the candidates of a leaf, whose places count from `first`.
  void (*scan)(TreeWalk& walk, const storage::LeafPage& leaf, std::int32_t first);
  // Takes the nearest open entry of the deepest node that has one.
  Step (*next)(TreeWalk& walk);
  // Writes the frame's keys for the blocks of a leaf.
  void (*measure)(TreeWalk& walk, const storage::LeafPage& leaf, TreeWalk::Frame& frame);
};

}  // namespace nearstone::simd
