#include "lib/update/router_editor.h"

#include <algorithm>

#include "lib/lsh/filer.h"

namespace nearstone::update {

using storage::Column;
using storage::List;
using storage::nowhere;

std::vector<lsh::Cell> cluster(const Edit& edit, const storage::Meta& space,
                               std::span<storage::Record> records, std::size_t cell_size) {
  const std::size_t fan_out = space.padded_dimensions <= 2048 ? 32 : 8;
  return lsh::cluster(lsh::Space(space), records,
                      {cell_size, fan_out, edit.meta.seed + edit.meta.version, [] {}},
                      query::Workers(1));
}

void RouterEditor::detach(std::uint32_t bucket) {
  changes_[edit_->transaction.at(List::cell_parents, bucket)].removed.push_back(bucket);
}

void RouterEditor::attach(std::uint32_t bucket, std::span<const float> centre) {
  query::Engine& engine = edit_->engine;
  const std::uint32_t node =
      engine.meta().count == 0
          ? nowhere
          : lsh::Filer(engine.meta()).nearest_node(engine.lease()->reader, centre);
  changes_[node].added.push_back(bucket);
}

void RouterEditor::finish() {
  for (std::uint32_t level = 0; !changes_.empty(); ++level) {
    NodeChanges above;
    for (auto& [number, one] : changes_) change(number, one, level, above);
    changes_ = std::move(above);
  }
}

storage::Spool RouterEditor::read_children(std::span<const std::uint32_t> children,
                                           std::uint32_t level) const {
  const std::size_t bytes = sizeof(float) * edit_->meta.padded_dimensions + sizeof(lsh::Child);
  storage::Spool records({}, children.size() * storage::Record::frame_size(bytes));
  for (const std::uint32_t child : children) {
    const std::string page =
        edit_->transaction.read(level == 0 ? Column::buckets : Column::nodes, child);
    const auto add = [&](const auto& view) {
      lsh::add_child(records, view.centre, {view.radius, child});
    };
    level == 0 ? add(storage::view_bucket(page.data())) : add(storage::view_node(page.data()));
  }
  return records;
}

// One node if it can have `most`, and else several.
std::vector<std::uint32_t> RouterEditor::write_nodes(std::span<const std::uint32_t> children,
                                                     std::uint32_t level, std::size_t most) {
  storage::Spool spool = read_children(children, level);
  std::vector<storage::Record> records = spool.load();
  std::vector<lsh::Cell> cells{{records, {}}};
  if (records.size() > most)
    cells = cluster(*edit_, lsh::space_of_children(edit_->meta), records, sizes_.node);
  std::vector<std::uint32_t> nodes;
  for (const lsh::Cell& cell : cells) {
    const std::uint32_t number = nodes.emplace_back(edit_->transaction.take_page(Column::nodes));
    edit_->transaction.put(Column::nodes, number,
                           lsh::encode_node(edit_->meta, cell.records, level).page);
    for (const storage::Record record : cell.records)
      edit_->transaction.set(storage::parents_at(level), lsh::child_in(record).page, number);
  }
  return nodes;
}

void RouterEditor::change(std::uint32_t number, NodeChange& change, std::uint32_t level,
                          NodeChanges& above) {
  storage::Transaction& transaction = edit_->transaction;
  const std::uint32_t parent =
      number == nowhere ? nowhere : transaction.at(List::node_parents, number);
  const std::size_t most = parent == nowhere ? sizes_.root : sizes_.node * 3 / 2;
  std::vector<std::uint32_t> children = change.added;
  if (number != nowhere) {
    std::ranges::sort(change.removed);
    const std::string page = transaction.read(Column::nodes, number);
    storage::NodePage node = storage::view_node(page.data());
    std::ranges::copy_if(node.children, std::back_inserter(children), [&](std::uint32_t child) {
      return !std::ranges::binary_search(change.removed, child);
    });
    node.changes += change.removed.size() + change.added.size();
    // A root over one node would only lengthen the way.
    const bool is_needed = children.size() > (parent == nowhere && level > 0 ? 1 : 0);
    if (is_needed && children.size() <= most && !is_stale(node.changes, children.size())) {
      storage::Spool added = read_children(change.added, level);
      transaction.edit(Column::nodes, number, page,
                       lsh::edit_node(edit_->meta, node, change.removed, added.load()));
      for (const std::uint32_t child : change.added)
        transaction.set(storage::parents_at(level), child, number);
      return;
    }
    transaction.vacate(Column::nodes, number, page.size());
    if (parent != nowhere) above[parent].removed.push_back(number);
  }
  if (children.empty()) return;
  const bool is_root = parent == nowhere && level > 0 && children.size() == 1;
  const std::vector<std::uint32_t> nodes = is_root ? children : write_nodes(children, level, most);
  if (parent == nowhere && nodes.size() == 1) {
    edit_->meta.root = nodes[0];
    transaction.set(List::node_parents, nodes[0], nowhere);
  } else {
    std::ranges::copy(nodes, std::back_inserter(above[parent].added));
  }
}

}  // namespace nearstone::update
