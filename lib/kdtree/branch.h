// Turns arranged items into leaves, and leaves into the subtrees that tree_pages.fbs describes.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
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

inline constexpr Interval no_interval{std::numeric_limits<double>::infinity(),
                                      -std::numeric_limits<double>::infinity()};

inline Interval hull(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

// A block, leaf or subtree, as an entry of the node above it.
struct Branch {
  std::vector<Interval> box{};     // Of its points.
  std::vector<Interval> extent{};  // Of its values.
  std::vector<double> origin{};    // A point near its items, or none.
  std::uint64_t count = 0;
  std::uint32_t depth = 0;  // The most nodes above one of its leaves.
  bool all_equal = false;

  // Where it is stored, or was before it was opened. Until it is stored, it holds its children and
  // counts the nodes yet to be stored.
  storage::Child stored{};
  std::uint32_t parent = storage::nowhere;  // The page that names it.
  std::vector<Branch> children{};
  std::size_t nodes = 0;
};

// The sum of the sides of its box.
double girth_of(const Branch& branch);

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
                        storage::Rows rows);

// A node over up to 16 children. `in_id_order` says that equal items among them are so.
Branch combine(std::vector<Branch> children, bool in_id_order);

// The reverse of storing: the page's nodes, as its entries describe them. The topmost has no entry
// there, and is combined anew.
Branch open_subtree(const storage::Meta& meta, const storage::SubtreePage& page,
                    std::uint32_t number);

// Puts nodes into pages.
class Joiner {
 public:
  // Returns the number that it gave the page of `top`.
  using Store = std::function<std::uint32_t(const Branch& top, std::string page)>;
  // Notes a leaf's or a subtree's new parent.
  using Link = std::function<void(storage::List list, std::uint32_t child, std::uint32_t parent)>;

  Joiner(const storage::Meta& meta, Store store, Link link)
      : meta_(&meta), store_(std::move(store)), link_(std::move(link)) {}

  // Stores a node whose children have been packed, if it fills a page with those that are left.
  void pack(Branch& node) const;
  // Of a root that has been packed. Sets the root and the depth.
  void finish(Branch root, storage::Tally& tally) const;

 private:
  void store(Branch& top) const;

  const storage::Meta* meta_;
  Store store_;
  Link link_;
};

}  // namespace nearstone::kdtree
