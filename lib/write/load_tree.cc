// The bulk load of a kdtree.
#include <algorithm>
#include <memory>

#include "lib/kdtree/arrange.h"
#include "lib/kdtree/branch.h"
#include "lib/kdtree/divider.h"
#include "lib/kdtree/space.h"
#include "lib/write/load.h"

namespace nearstone::write {
namespace {

using kdtree::Branch;
using kdtree::Cutter;
using storage::Column;
using storage::node_width;
using storage::Record;

// A split on disk makes one node, and a part that fits in memory makes a subtree of full pages.
class ByCuts final : public Method {
 public:
  explicit ByCuts(Load& load)
      : load_(&load),
        space_(load.meta),
        leaf_size_(kdtree::leaf_size(load.meta)),
        leaves_(load.database, Column::leaves, load.plan.table),
        nodes_(load.database, Column::nodes, load.plan.table),
        joiner_(
            load.meta,
            [this](const Branch& /*top*/, const std::string& page) { return nodes_.append(page); },
            [&load](storage::List list, std::uint32_t child, std::uint32_t parent) {
              load.lists.add_parent(list, child, parent);
            }) {}

  [[nodiscard]] std::size_t memory_for(std::uint64_t count) const override {
    return count * (sizeof(Record) + Cutter::memory_for(space_.dimensions()));
  }
  [[nodiscard]] std::size_t most_parts() const override { return node_width; }

  Labeller train(Records sample, std::size_t parts, Random& /*random*/) override {
    const kdtree::Divider divider(cutter_of(sample), parts);
    return
        [this, divider, seen = std::uint64_t{0}](Records records, std::uint32_t* labels) mutable {
          const std::size_t size = space_.dimensions();
          load_->workers.run_ranges(
              records.size(), 8192 / size,
              [&](std::size_t first, std::size_t end, std::size_t /*worker*/) {
                std::vector<double> points((end - first) * size);
                space_.to_points(records.subspan(first, end - first), points.data());
                for (std::size_t i = first; i < end; ++i)
                  labels[i] = divider.part_of(&points[(i - first) * size], seen + i);
              });
          seen += records.size();
        };
  }

  void finish(std::span<Record> records) override {
    const Cutter cutter = cutter_of(records);
    std::vector<std::size_t> units{node_width, leaf_size_};
    while (units.back() < records.size()) units.push_back(units.back() * node_width);
    kdtree::arrange(cutter, load_->meta, records, units, load_->workers, [&] { load_->tick(); });
    write_leaves(records, cutter);
  }

  void join(std::size_t parts) override {
    if (parts > 1) join_last(parts, /*in_id_order=*/false);
  }

  void close() {
    if (!open_.empty()) joiner_.finish(std::move(open_.back()), load_->meta);
    load_->finish({[&] {
      load_->finish_table(Column::leaves, leaves_);
      load_->finish_table(Column::nodes, nodes_);
    }});
  }

 private:
  [[nodiscard]] Cutter cutter_of(Records records) const {
    return kdtree::make_cutter(space_, records, load_->workers);
  }

  void write_leaves(Records records, const Cutter& cutter) {
    const auto members = [&](std::size_t leaf) {
      const auto rest = cutter.order().subspan(leaf * leaf_size_);
      return rest.first(std::min(rest.size(), leaf_size_));
    };
    const auto encode = [&](std::size_t leaf, storage::Row first_row, std::size_t /*worker*/) {
      std::array<kdtree::Filed, storage::max_leaf_items> items;
      const auto numbers = members(leaf);
      // In loops of their own, so that the cache misses overlap.
      for (const std::uint32_t i : numbers) __builtin_prefetch(&records[i]);
      for (const std::uint32_t i : numbers) {
        __builtin_prefetch(records[i].data());
        __builtin_prefetch(cutter.point(i));
      }
      std::ranges::transform(numbers, items.begin(), [&](std::uint32_t i) {
        return kdtree::Filed{records[i].bytes(), cutter.point(i)};
      });
      return kdtree::encode_leaf(load_->meta, {items.data(), numbers.size()},
                                 {number_of(first_row)});
    };
    const std::size_t count = (records.size() + leaf_size_ - 1) / leaf_size_;
    // In the order of the input, which is often that of the ids.
    const auto write_ids = [&, places = cutter.find_places(), first_row = load_->rows()](
                               std::size_t leaf, kdtree::EncodedLeaf& /*encoded*/) {
      for (std::size_t i = leaf * leaf_size_, end = i + members(leaf).size(); i < end; ++i)
        load_->add_id(records[i].bytes(), first_row + places[i]);
    };
    const auto write_page = [&](std::size_t leaf, kdtree::EncodedLeaf& encoded) {
      encoded.branch.stored = {storage::Child::leaf, leaves_.append(encoded.page)};
      load_->lists.add_places(encoded.branch.stored.number(), encoded.branch.count);
      open_.push_back(std::move(encoded.branch));
      // The cuts fell at whole units, so each 16 branches of a level make a node, as do the last.
      for (std::size_t level = count, number = leaf;
           level > 1 && (number % node_width == node_width - 1 || number == level - 1);
           level = (level + node_width - 1) / node_width, number /= node_width) {
        if (number % node_width > 0) join_last(number % node_width + 1, /*in_id_order=*/true);
      }
    };
    load_->write_cells<kdtree::EncodedLeaf>(
        count, [&](std::size_t leaf) { return load_->cell_of(members(leaf).size()); }, encode,
        {write_ids, write_page});
  }

  void join_last(std::size_t count, bool in_id_order) {
    const auto first = std::make_move_iterator(open_.end() - static_cast<std::ptrdiff_t>(count));
    Branch node = kdtree::combine({first, std::make_move_iterator(open_.end())}, in_id_order);
    joiner_.pack(node);
    open_.resize(open_.size() - count);
    open_.push_back(std::move(node));
  }

  Load* load_;
  kdtree::Space space_;
  std::size_t leaf_size_;
  storage::TableWriter leaves_;
  storage::TableWriter nodes_;
  kdtree::Joiner joiner_;
  std::vector<Branch> open_;  // Those that have no parent yet.
};

}  // namespace

void load_tree(Load& load, storage::Spool items) {
  Random random(load.meta.seed);
  kdtree::train_space(load.meta, items.sample(128, random).load());
  ByCuts method(load);
  load.partition(method, std::move(items));
  method.close();
}

}  // namespace nearstone::write
