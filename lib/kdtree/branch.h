// Turns arranged items into leaves, and leaves into the subtrees that tree_pages.fbs describes.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "storage/spool.h"
#include "storage/tree_pages.h"

namespace nearstone::kdtree {

// The items of a full leaf. Long vectors get fewer, so that no page is too large for a small
// budget.
std::size_t leaf_size(const storage::Meta& meta);

struct Interval {
  double low;
  double high;
};

// A block, leaf or subtree, as an entry of the node above it.
struct Branch {
  std::vector<Interval> box;     // Of its points.
  std::vector<Interval> extent;  // Of its values.
  std::vector<double> origin;    // One of its points.
  std::uint64_t count = 0;
  std::uint32_t depth = 0;  // The most nodes above one of its leaves.
  bool all_equal = false;

  // Where it is stored; until then, it holds its children and counts the nodes yet to be stored.
  storage::Child stored{};
  std::vector<Branch> children{};
  std::size_t nodes = 0;
};

struct Filed {
  storage::Bytes item;
  const double* point;
};

struct EncodedLeaf {
  std::string page;
  Branch branch;
};

// Items with equal values are in the order of their ids, if they fill more than a block.
EncodedLeaf encode_leaf(const storage::Meta& meta, std::span<const Filed> items,
                        storage::Row first_row);

// Puts branches under nodes, and nodes into pages.
class Joiner {
 public:
  // `store` returns the number that it gave the page.
  Joiner(const storage::Meta& meta, std::function<std::uint32_t(storage::Bytes)> store)
      : meta_(&meta), store_(std::move(store)) {}

  // Of up to 16 children. `in_id_order` says that equal items among them are so.
  [[nodiscard]] Branch join(std::vector<Branch> children, bool in_id_order) const;
  // Makes sure that the last page holds the root, and returns the depth.
  std::uint32_t finish(Branch root) const;

 private:
  void store(Branch& top) const;

  const storage::Meta* meta_;
  std::function<std::uint32_t(storage::Bytes)> store_;
};

}  // namespace nearstone::kdtree
