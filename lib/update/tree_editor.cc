// Changes a kdtree as a B-tree is changed: it opens the pages on the way to each leaf that gains or
// loses an item, splits what overflows, and packs the nodes into pages again. A node whose leaves
// have become too many or too thin has its items cut anew. The tree only deepens at its root, so no
// order of arrival makes it deep.
#include <algorithm>
#include <map>
#include <set>

#include "lib/kdtree/arrange.h"
#include "lib/kdtree/regroup.h"
#include "lib/update/edit.h"

namespace nearstone::update {
namespace {

using kdtree::Branch;
using storage::Bytes;
using storage::Child;
using storage::Column;
using storage::List;
using storage::node_width;
using storage::Record;

// The items of some leaves that are to be written anew.
struct Pile {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> leaves;  // Where each has been, if anywhere.
  std::vector<Bytes> items;
  std::map<std::uint32_t, std::string> pages;
  std::map<std::uint32_t, std::string> used;  // Those that a new leaf has taken over.
};

class TreeEditor {
 public:
  TreeEditor(Edit& edit, std::span<const Departure> departures, const Newcomers& newcomers)
      : meta_(&edit.meta),
        transaction_(&edit.transaction),
        database_(&edit.engine.database()),
        space_(edit.meta),
        leaf_size_(kdtree::leaf_size(edit.meta)),
        newcomers_(&newcomers),
        points_(newcomers.rows.size() * space_.dimensions()),
        joiner_(
            edit.meta,
            [this](const Branch& top, std::string page) { return store(top, std::move(page)); },
            [this](List list, std::uint32_t child, std::uint32_t parent) {
              transaction_->set(list, child, parent);
            }) {
    space_.to_points(newcomers.records, points_.data());
    for (const Departure& one : departures) {
      removed_[one.cell].insert(one.row);
      std::uint32_t page = transaction_->at(List::cell_parents, one.cell);
      while (page != storage::nowhere && losing_.insert(page).second)
        page = transaction_->at(List::node_parents, page);
    }
  }

  void run(bool is_empty) {
    std::vector<std::uint32_t> arrivals(newcomers_->rows.size());
    std::iota(arrivals.begin(), arrivals.end(), 0);
    bool in_id_order = true;
    std::vector<Branch> top;
    if (is_empty) {
      Pile pile;
      add_arrivals(arrivals, pile);
      top = write_leaves(pile, parts_for(pile.items.size()));
    } else {
      top = change({.stored = {Child::subtree, meta_->root}}, arrivals, in_id_order);
      in_id_order = in_id_order && !top.empty() && top[0].all_equal;
    }
    while (top.size() > 1) top = kdtree::regroup(std::move(top), in_id_order);
    meta_->depth = 0;
    if (!top.empty()) {
      pack(top[0]);
      joiner_.finish(std::move(top[0]), *meta_);
    }
    for (const auto& [number, page] : opened_)
      transaction_->vacate(Column::nodes, number, page.size());
  }

 private:
  static bool is_leaf(const Branch& branch) { return branch.stored.kind() == Child::leaf; }

  [[nodiscard]] bool stays(const Branch& branch, std::span<const std::uint32_t> arrivals) const {
    if (!arrivals.empty()) return false;
    if (!branch.children.empty())
      return std::ranges::all_of(branch.children,
                                 [&](const Branch& child) { return stays(child, {}); });
    return is_leaf(branch) ? !removed_.contains(branch.stored.number())
                           : !losing_.contains(branch.stored.number());
  }

  // Returns what takes the branch's place. `in_id_order` stays true if each arrival has gone to the
  // end, with an id above those that were there.
  std::vector<Branch> change(Branch branch, std::span<const std::uint32_t> arrivals,
                             bool& in_id_order) {
    if (is_leaf(branch)) return change_leaf(branch, arrivals, in_id_order);
    if (branch.children.empty()) {
      const std::uint32_t number = branch.stored.number();
      if (opened_.contains(number)) database_->throw_damaged("its tree has a cycle");
      const std::string& page = opened_[number] = transaction_->read(Column::nodes, number);
      branch = kdtree::open_subtree(*meta_, storage::view_subtree(page.data()), number);
    }
    std::vector<std::vector<std::uint32_t>> shares(branch.children.size());
    for (const std::uint32_t i : arrivals)
      shares[kdtree::choose_child(branch.children, &points_[i * space_.dimensions()])].push_back(i);
    bool is_ordered = shares.back().size() == arrivals.size();

    std::vector<Branch> children;
    bool has_thinned = false;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      Branch& child = branch.children[i];
      if (stays(child, shares[i])) {
        children.push_back(std::move(child));
        continue;
      }
      const std::uint64_t before = child.count;
      for (Branch& part : change(std::move(child), shares[i], is_ordered)) {
        has_thinned |= is_leaf(part) && part.count < leaf_size_ / 4 && before >= leaf_size_ / 4;
        // A thin node gives its children to this one, if that has room.
        const std::size_t width = part.children.size();
        if (width > 0 && width < node_width / 4 &&
            children.size() + shares.size() - i - 1 + width <= node_width) {
          std::ranges::move(part.children, std::back_inserter(children));
        } else {
          children.push_back(std::move(part));
        }
      }
    }
    in_id_order = in_id_order && is_ordered;
    is_ordered = is_ordered && branch.all_equal;
    // What one large arrival has made is well cut already.
    if (has_thinned || (children.size() > node_width && children.size() <= 2 * node_width)) {
      is_ordered = std::ranges::all_of(children, is_leaf);
      cut_anew(children);
    }
    if (children.size() <= 1) return children;
    std::vector<Branch> nodes = kdtree::regroup(std::move(children), is_ordered);
    inherit(branch, nodes[0]);
    return nodes;
  }

  // With the same page and origin, most of a page stays as it was.
  static void inherit(Branch& old, Branch& node) {
    node.stored = old.stored;
    for (std::size_t d = 0; d < old.origin.size(); ++d) {
      if (old.origin[d] < node.box[d].low || old.origin[d] > node.box[d].high) return;
    }
    if (!old.origin.empty()) node.origin = std::move(old.origin);
  }

  std::vector<Branch> change_leaf(const Branch& leaf, std::span<const std::uint32_t> arrivals,
                                  bool& in_id_order) {
    Pile pile;
    add_leaf(leaf.stored.number(), pile);
    if (const auto removed = removed_.find(leaf.stored.number()); removed != removed_.end())
      removed_.erase(removed);
    Bytes last_key;
    for (const Bytes item : pile.items) last_key = std::max(last_key, meta_->key_in(item));
    for (const std::uint32_t i : arrivals) {
      in_id_order = in_id_order && !last_key.empty() &&
                    meta_->key_in(newcomers_->records[i].bytes()) > last_key;
    }
    add_arrivals(arrivals, pile);
    return write_leaves(pile, parts_for(pile.items.size()));
  }

  // Of the leaves among these. Unless they come out few enough to take more items for a while, they
  // are made too many for one node.
  void cut_anew(std::vector<Branch>& siblings) {
    if (std::ranges::count_if(siblings, is_leaf) < 2) return;
    Pile pile;
    for (const Branch& one : siblings) {
      if (is_leaf(one)) add_leaf(one.stored.number(), pile);
    }
    std::erase_if(siblings, is_leaf);
    std::size_t parts = pile.items.size() / (leaf_size_ * 7 / 8) + 1;
    if (parts + siblings.size() >= node_width) parts = parts_for(pile.items.size());
    std::ranges::move(write_leaves(pile, parts), std::back_inserter(siblings));
  }

  // One leaf if that can hold them, and else several that have room to grow.
  [[nodiscard]] std::size_t parts_for(std::size_t items) const {
    return items <= leaf_size_ ? 1 : items / (leaf_size_ * 3 / 4) + 1;
  }

  void add_leaf(std::uint32_t number, Pile& pile) const {
    const std::string& page = pile.pages[number] = transaction_->read(Column::leaves, number);
    const storage::LeafPage leaf = storage::view_leaf(page.data());
    const auto removed = removed_.find(number);
    for (std::size_t i = 0; i < leaf.items.count; ++i) {
      if (removed != removed_.end() && removed->second.contains(leaf.rows[i])) continue;
      pile.rows.push_back(leaf.rows[i]);
      pile.items.push_back(leaf.items[i]);
    }
    pile.leaves.resize(pile.rows.size(), number);
  }

  void add_arrivals(std::span<const std::uint32_t> arrivals, Pile& pile) const {
    for (const std::uint32_t i : arrivals) {
      pile.rows.push_back(newcomers_->rows[i]);
      pile.items.push_back(newcomers_->records[i].bytes());
    }
    pile.leaves.resize(pile.rows.size(), storage::nowhere);
  }

  std::vector<Branch> write_leaves(Pile& pile, std::size_t parts) {
    std::vector<Branch> leaves;
    const std::size_t count = pile.items.size();
    if (count > 0) {
      std::size_t bytes = 0;
      for (const Bytes item : pile.items) bytes += Record::frame_size(item.size());
      storage::Spool spool({}, bytes);
      for (const Bytes item : pile.items) spool.append(item);
      const std::vector<Record> records = spool.load();

      const std::array units{node_width,
                             storage::round_up((count + parts - 1) / parts, node_width)};
      const kdtree::Cutter cutter = kdtree::make_cutter(space_, records, alone_);
      kdtree::arrange(cutter, *meta_, records, units, alone_, [] {});
      for (std::size_t first = 0; first < count; first += units[1])
        leaves.push_back(write_leaf(
            pile, cutter, cutter.order().subspan(first, std::min(units[1], count - first))));
    }
    for (const auto& [number, page] : pile.pages)
      transaction_->vacate(Column::leaves, number, page.size());
    return leaves;
  }

  // It takes over a page of the pile, while there is one.
  Branch write_leaf(Pile& pile, const kdtree::Cutter& cutter,
                    std::span<const std::uint32_t> members) {
    std::vector<kdtree::Filed> items;
    std::vector<std::uint32_t> rows;
    for (const std::uint32_t i : members) {
      items.push_back({pile.items[i], cutter.point(i)});
      rows.push_back(pile.rows[i]);
    }
    kdtree::EncodedLeaf encoded = kdtree::encode_leaf(*meta_, items, {0, rows.data()});
    std::uint32_t number = 0;
    if (pile.pages.empty()) {
      number = transaction_->take_page(Column::leaves);
      transaction_->put(Column::leaves, number, std::move(encoded.page));
    } else {
      // The pile's items still point into it.
      const auto& [old_number, old_page] =
          *pile.used.insert(pile.pages.extract(pile.pages.begin())).position;
      number = old_number;
      transaction_->put(Column::leaves, number, std::move(encoded.page), old_page.size());
    }
    for (const std::uint32_t i : members) {
      if (pile.leaves[i] != number) transaction_->set(List::places, pile.rows[i], number);
    }
    encoded.branch.stored = {Child::leaf, number};

    return std::move(encoded.branch);
  }

  void pack(Branch& branch) const {
    if (branch.children.empty()) return;
    for (Branch& child : branch.children) pack(child);
    joiner_.pack(branch);
  }

  std::uint32_t store(const Branch& top, std::string page) {
    const auto old =
        top.stored.kind() == Child::subtree ? opened_.find(top.stored.number()) : opened_.end();
    if (old == opened_.end()) {
      const std::uint32_t number = transaction_->take_page(Column::nodes);
      transaction_->put(Column::nodes, number, std::move(page));
      return number;
    }
    transaction_->edit(Column::nodes, old->first, old->second, std::move(page));
    opened_.erase(old);
    return top.stored.number();
  }

  storage::Meta* meta_;
  storage::Transaction* transaction_;
  const storage::Database* database_;
  kdtree::Space space_;
  std::size_t leaf_size_;
  const Newcomers* newcomers_;
  std::vector<double> points_;
  query::Workers alone_{1};
  kdtree::Joiner joiner_;

  std::map<std::uint32_t, std::set<std::uint32_t>> removed_;  // By leaf, until that has lost them.
  std::set<std::uint32_t> losing_;                            // The subtrees above those leaves.
  std::map<std::uint32_t, std::string> opened_;  // Subtrees that are not yet stored again.
};

}  // namespace

void change_tree(Edit& edit, std::span<const Departure> departures, const Newcomers& newcomers) {
  TreeEditor(edit, departures, newcomers).run(edit.engine.meta().count == 0);
}

}  // namespace nearstone::update
