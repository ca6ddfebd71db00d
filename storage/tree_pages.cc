#include "storage/tree_pages.h"

#include <tree_pages_generated.h>

#include "storage/flat.h"

namespace nearstone::storage {
namespace {

// A builder fills its buffer from the end, and the values take whole cache lines.
template <class T>
auto put_aligned(FlatBufferBuilder& builder, std::span<const T> values) {
  builder.Pad(round_up(builder.GetSize(), 64) - builder.GetSize());
  return put(builder, values);
}

template <class Page>
bool has_boxes(const Page& page, std::size_t nodes, const Meta& meta) {
  return page.origin.size() == meta.point_dimensions() &&
         page.boxes.size() == nodes * box_stride * meta.point_dimensions() &&
         page.extents.size() == nodes * box_stride * meta.dimensions &&
         reinterpret_cast<std::uintptr_t>(page.origin.data()) % sizeof(double) == 0 &&
         reinterpret_cast<std::uintptr_t>(page.extents.data()) % sizeof(double) == 0;
}

}  // namespace

std::string encode(const SubtreePage& page) {
  FlatBufferBuilder builder(2 * page.extents.size_bytes() + 1024);
  const auto extents = put_aligned(builder, page.extents);
  const auto boxes = put_aligned(builder, page.boxes);
  const auto counts = put_aligned(builder, page.counts);
  const auto children =
      put_aligned(builder, std::span(&page.children.data()->bits, page.children.size()));
  const auto all_equal = put(builder, page.all_equal);
  const auto origin = put(builder, page.origin);
  return finish(builder, stored::CreateSubtreePage(builder, origin, children, counts, all_equal,
                                                   boxes, extents));
}

// What a search reads first comes first.
std::string encode(const LeafPage& page) {
  FlatBufferBuilder builder(2 * page.extents.size_bytes() + page.points.size_bytes() +
                            page.items.bytes().size() + page.items.ends().size_bytes() + 512);
  const auto extents = put_aligned(builder, page.extents);
  const auto ends = page.items.ends().empty() ? 0 : put(builder, page.items.ends());
  const auto items = put(builder, page.items.bytes());
  const auto points = put_aligned(builder, page.points);
  const auto boxes = put_aligned(builder, page.boxes);
  const auto origin = put(builder, page.origin);
  return finish(
      builder, stored::CreateLeafPage(builder, number_of(page.first_row), page.items.size(),
                                      page.all_equal, origin, boxes, points, items, ends, extents));
}

// Children are later nodes or earlier pages, so they make no cycle.
bool is_sound_subtree(std::uint32_t number, Bytes page, const Meta& meta) {
  if (!verifies<stored::SubtreePage>(page)) return false;
  const SubtreePage subtree = view_subtree(page.data());
  const std::size_t nodes = subtree.all_equal.size();
  if (nodes == 0 || !has_boxes(subtree, nodes, meta) ||
      subtree.children.size() != nodes * node_width ||
      subtree.counts.size() != nodes * node_width) {
    return false;
  }
  for (std::size_t i = 0; i < subtree.children.size(); ++i) {
    const Child child = subtree.children[i];
    const std::array<std::uint64_t, 4> ends{nodes, number, meta.size(Column::leaves).pages, 0};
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
  return leaf.items.size() >= 1 && leaf.items.size() <= max_leaf_items &&
         std::uint64_t{number_of(leaf.first_row)} + leaf.items.size() <= meta.count &&
         has_boxes(leaf, 1, meta) &&
         leaf.points.size() == leaf.blocks() * node_width * meta.point_dimensions() &&
         leaf.items.is_sound(meta.value_bytes());
}

SubtreePage view_subtree(const char* page) {
  const auto* subtree = flatbuffers::GetRoot<stored::SubtreePage>(page);
  const auto children = view(subtree->children());
  return {
      view(subtree->origin()), {reinterpret_cast<const Child*>(children.data()), children.size()},
      view(subtree->counts()), view(subtree->all_equal()),
      view(subtree->boxes()),  view(subtree->extents())};
}

LeafPage view_leaf(const char* page) {
  const auto* leaf = flatbuffers::GetRoot<stored::LeafPage>(page);
  return {Row{leaf->first_row()}, leaf->all_equal(),
          view(leaf->origin()),   view(leaf->boxes()),
          view(leaf->points()),   {view_bytes(leaf->items()), view(leaf->ends()), leaf->count()},
          view(leaf->extents())};
}

}  // namespace nearstone::storage
