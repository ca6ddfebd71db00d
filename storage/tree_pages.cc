#include "storage/tree_pages.h"

#include <tree_pages_generated.h>

#include "storage/flat.h"

namespace nearstone::storage {
namespace {

// A builder fills its buffer from the end, and the values take whole cache lines.
template <class T>
auto put_aligned(FlatBufferBuilder& builder, const T* values, std::size_t count) {
  builder.Pad(round_up(builder.GetSize(), 64) - builder.GetSize());
  return builder.CreateVector(values, count);
}

// The lengths of the arrays of so many nodes, or of a leaf with so many items.
struct Lengths {
  Lengths(const Meta& meta, std::size_t nodes, std::size_t items = 0)
      : origin(meta.point_dimensions()),
        entries(nodes * node_width),
        boxes(nodes * box_stride * origin),
        extents(nodes * box_stride * meta.dimensions),
        points(round_up(items, node_width) * origin) {}

  template <class Table>
  bool fit_boxes_of(const Table& table) const {
    return view(table.origin()).size() == origin && view(table.boxes()).size() == boxes &&
           view(table.extents()).size() == extents && are_aligned(table.origin(), table.extents());
  }

  std::size_t origin;
  std::size_t entries;
  std::size_t boxes;
  std::size_t extents;
  std::size_t points;
};

}  // namespace

std::string encode(const SubtreePage& page, const Meta& meta) {
  const Lengths lengths(meta, page.nodes);
  FlatBufferBuilder builder(16 * lengths.extents + 8 * lengths.entries + 1024);
  const auto hulls = page.hulls == nullptr ? 0 : builder.CreateVector(page.hulls, lengths.boxes);
  const auto depths = builder.CreateVector(page.depths, lengths.entries);
  const auto extents = put_aligned(builder, page.extents, lengths.extents);
  const auto boxes = put_aligned(builder, page.boxes, lengths.boxes);
  const auto counts = put_aligned(builder, page.counts, lengths.entries);
  const auto children = put_aligned(builder, &page.children->bits, lengths.entries);
  const auto all_equal = builder.CreateVector(page.all_equal, page.nodes);
  const auto origin = builder.CreateVector(page.origin, lengths.origin);
  return finish(builder, stored::CreateSubtreePage(builder, origin, children, counts, all_equal,
                                                   boxes, extents, depths, hulls));
}

// What a search reads first comes first.
std::string encode(const LeafPage& page, const Meta& meta) {
  const std::size_t count = page.items.count;
  const Lengths lengths(meta, 1, count);
  FlatBufferBuilder builder(16 * lengths.extents + 4 * (lengths.points + count) +
                            page.items.all().size() + 512);
  const auto extents = put_aligned(builder, page.extents, lengths.extents);
  const auto rows = put(builder, page.rows, count);
  const auto [items, ends] = put(builder, page.items);
  const auto points = put_aligned(builder, page.points, lengths.points);
  const auto boxes = put_aligned(builder, page.boxes, lengths.boxes);
  const auto origin = builder.CreateVector(page.origin, lengths.origin);
  return finish(builder, stored::CreateLeafPage(builder, page.rows.first, count, page.all_equal,
                                                origin, boxes, points, items, page.items.stride,
                                                ends, extents, rows));
}

bool is_sound_subtree(Bytes page, const Meta& meta) {
  if (!verifies<stored::SubtreePage>(page)) return false;
  const SubtreePage subtree = view_subtree(page.data());
  const auto& table = *flatbuffers::GetRoot<stored::SubtreePage>(page.data());
  const Lengths lengths(meta, subtree.nodes);
  if (subtree.nodes == 0 || !lengths.fit_boxes_of(table) ||
      view(table.children()).size() != lengths.entries ||
      view(table.counts()).size() != lengths.entries ||
      view(table.depths()).size() != lengths.entries || !are_aligned(table.hulls()) ||
      (subtree.hulls != nullptr && view(table.hulls()).size() != lengths.boxes)) {
    return false;
  }
  for (std::size_t i = 0; i < lengths.entries; ++i) {
    const Child child = subtree.children[i];
    const std::array<std::uint64_t, 4> ends{subtree.nodes, meta.size(Column::nodes).pages,
                                            meta.size(Column::leaves).pages, 0};
    const std::size_t first = child.kind() == Child::node ? i / node_width + 1 : 0;
    if (subtree.counts[i] > 0 &&
        (child.number() < first || child.number() >= ends.at(child.kind()))) {
      return false;
    }
  }
  return true;
}

bool is_sound_leaf(Bytes page, const Meta& meta) {
  if (!verifies<stored::LeafPage>(page)) return false;
  const LeafPage leaf = view_leaf(page.data());
  const auto& table = *flatbuffers::GetRoot<stored::LeafPage>(page.data());
  const std::size_t count = leaf.items.count;
  const Lengths lengths(meta, 1, count);
  return count >= 1 && count <= max_leaf_items &&
         are_sound(leaf.rows, view(table.rows()), count, meta.rows) &&
         lengths.fit_boxes_of(table) && view(table.points()).size() == lengths.points &&
         leaf.items.fill(view_bytes(table.items()), view(table.ends()), meta.value_bytes());
}

SubtreePage view_subtree(const char* page) {
  const auto* subtree = flatbuffers::GetRoot<stored::SubtreePage>(page);
  return {static_cast<std::uint32_t>(view(subtree->all_equal()).size()),
          start_of(subtree->origin()),
          reinterpret_cast<const Child*>(start_of(subtree->children())),
          start_of(subtree->counts()),
          start_of(subtree->all_equal()),
          start_of(subtree->boxes()),
          start_of(subtree->extents()),
          start_of(subtree->depths()),
          start_of(subtree->hulls())};
}

LeafPage view_leaf(const char* page) {
  const auto* leaf = flatbuffers::GetRoot<stored::LeafPage>(page);
  return {{leaf->first_row(), start_of(leaf->rows())},
          leaf->all_equal(),
          start_of(leaf->origin()),
          start_of(leaf->boxes()),
          start_of(leaf->points()),
          {reinterpret_cast<const char*>(start_of(leaf->items())), start_of(leaf->ends()),
           leaf->count(), leaf->stride()},
          start_of(leaf->extents())};
}

}  // namespace nearstone::storage
