#include "lib/kdtree/branch.h"

#include <algorithm>
#include <limits>

#include "lib/kdtree/space.h"
#include "lib/metric/elements.h"
#include "lib/simd/tree.h"
#include "storage/budget.h"

namespace nearstone::kdtree {
namespace {

using storage::box_stride;
using storage::Child;
using storage::node_width;

// Nodes become a page once they fill so much, which in few dimensions takes two levels of them.
constexpr std::size_t least_page_bytes = 8 * storage::kib;

bool is_one_value(std::span<const Interval> extent) {
  return std::ranges::all_of(extent, [](Interval one) { return one.low == one.high; });
}

// The boxes and extents of a page's nodes.
struct Bounds {
  void add_node(const storage::Meta& meta) {
    boxes.resize(boxes.size() + box_stride * meta.point_dimensions());
    extents.resize(extents.size() + box_stride * meta.dimensions);
    box = &boxes[boxes.size() - box_stride * meta.point_dimensions()];
    extent = &extents[extents.size() - box_stride * meta.dimensions];
  }
  // These set one dimension of an entry of the last node.
  void set_box(std::size_t entry, std::size_t d, Interval ends, double origin) const {
    box[d * box_stride + entry] = simd::frame_coordinate(ends.low, origin);
    box[d * box_stride + entry + node_width] = simd::frame_coordinate(ends.high, origin);
  }
  void set_extent(std::size_t entry, std::size_t d, Interval ends) const {
    extent[d * box_stride + entry] = ends.low;
    extent[d * box_stride + entry + node_width] = ends.high;
  }

  std::vector<float> boxes;
  std::vector<double> extents;
  float* box = nullptr;
  double* extent = nullptr;
};

}  // namespace

std::size_t leaf_size(const storage::Meta& meta) {
  const std::size_t block_bytes = node_width * (4 * meta.point_dimensions() + meta.value_bytes());
  return node_width * std::clamp<std::size_t>(256 * storage::kib / block_bytes, 1, node_width);
}

double girth_of(const Branch& branch) {
  double girth = 0;
  for (const Interval side : branch.box) girth += side.high - side.low;
  return girth;
}

EncodedLeaf encode_leaf(const storage::Meta& meta, std::span<const Filed> items,
                        storage::Rows rows) {
  const std::size_t dimensions = meta.point_dimensions();
  const double* origin = items[items.size() / 2].point;
  Branch leaf{.box{dimensions, no_interval},
              .extent{meta.dimensions, no_interval},
              .origin{origin, origin + dimensions},
              .count = items.size()};
  Bounds bounds;
  bounds.add_node(meta);
  std::vector<float> points(storage::round_up(items.size(), node_width) * dimensions);
  storage::Packer packer;
  packer.reserve(items.size(), items.size() * items[0].item.size());
  for (const Filed& one : items) packer.add(one.item);

  for (std::size_t first = 0; first < items.size(); first += node_width) {
    const auto block = items.subspan(first, std::min(node_width, items.size() - first));
    for (std::size_t d = 0; d < dimensions; ++d) {
      Interval ends = no_interval;
      for (float* out = &points[first * dimensions + d * node_width]; const Filed& one : block) {
        *out++ = simd::frame_coordinate(one.point[d], origin[d]);
        ends = hull(ends, {one.point[d], one.point[d]});
      }
      bounds.set_box(first / node_width, d, ends, origin[d]);
      leaf.box[d] = hull(leaf.box[d], ends);
    }
    metric::visit_type(meta.value_type, [&]<class Value>(Value /*zero*/) {
      for (std::size_t d = 0; d < meta.dimensions; ++d) {
        Interval ends = no_interval;
        for (const Filed& one : block) {
          const double value = metric::element<Value>(one.item.data(), d);
          ends = hull(ends, {value, value});
        }
        bounds.set_extent(first / node_width, d, ends);
        leaf.extent[d] = hull(leaf.extent[d], ends);
      }
    });
  }
  std::string page =
      encode(storage::LeafPage{rows, is_one_value(leaf.extent), origin, bounds.boxes.data(),
                               points.data(), packer.view(), bounds.extents.data()},
             meta);
  return {std::move(page), std::move(leaf)};
}

Branch combine(std::vector<Branch> children, bool in_id_order) {
  Branch node{.box = children[0].box,
              .extent = children[0].extent,
              .origin = children[children.size() / 2].origin};
  if (node.origin.empty()) {
    // The smallest box holds no outlier.
    for (const Interval side : std::ranges::min_element(children, {}, girth_of)->box)
      node.origin.push_back(side.low);
  }
  for (const Branch& child : children) {
    std::ranges::transform(node.box, child.box, node.box.begin(), hull);
    std::ranges::transform(node.extent, child.extent, node.extent.begin(), hull);
    node.count += child.count;
    node.depth = std::max(node.depth, child.depth + 1);
  }
  node.all_equal = in_id_order && is_one_value(node.extent);
  node.children = std::move(children);
  return node;
}

Branch open_subtree(const storage::Meta& meta, const storage::SubtreePage& page,
                    std::uint32_t number) {
  const Space space(meta);
  const auto intervals = [](const double* all, std::size_t at, std::size_t dimensions) {
    std::vector<Interval> sides(dimensions);
    all += at / node_width * dimensions * box_stride + at % node_width;
    for (std::size_t d = 0; d < dimensions; ++d)
      sides[d] = {all[d * box_stride], all[d * box_stride + node_width]};
    return sides;
  };
  // A node's children are later nodes, so those are complete before it.
  std::vector<std::vector<Branch>> nodes(page.nodes);
  for (std::size_t node = page.nodes; node-- > 0;) {
    nodes[node].reserve(node_width);
    for (std::size_t at = node * node_width; at < (node + 1) * node_width; ++at) {
      if (page.counts[at] == 0) continue;
      Branch& child = nodes[node].emplace_back();
      child.extent = intervals(page.extents, at, meta.dimensions);
      if (page.hulls != nullptr) {
        child.box = intervals(page.hulls, at, space.dimensions());
      } else {
        child.box = child.extent;
        for (Interval& side : child.box) side = {space.scaled(side.low), space.scaled(side.high)};
      }
      child.count = page.counts[at];
      child.depth = page.depths[at];
      if (page.children[at].kind() == Child::node) {
        child.children = std::move(nodes[page.children[at].number()]);
        child.all_equal = page.all_equal[page.children[at].number()] != 0;
      } else {
        child.stored = page.children[at];
        child.parent = number;
      }
    }
  }
  Branch top = combine(std::move(nodes[0]), page.all_equal[0] != 0);
  top.origin.assign(page.origin, page.origin + space.dimensions());
  top.stored = {Child::subtree, number};
  return top;
}

void Joiner::pack(Branch& node) const {
  node.nodes = 1;
  for (const Branch& child : node.children) node.nodes += child.nodes;
  const std::size_t node_bytes = box_stride * (4 + 4 * node.box.size() + 8 * node.extent.size());
  if (node.nodes * node_bytes >= least_page_bytes) store(node);
}

void Joiner::finish(Branch root, storage::Tally& tally) const {
  if (root.stored.kind() == Child::leaf) {
    root = combine({root}, false);
    root.nodes = 1;
  }
  if (root.nodes > 0) store(root);
  if (root.parent != storage::nowhere)
    link_(storage::List::node_parents, root.stored.number(), storage::nowhere);
  tally.root = root.stored.number();
  tally.depth = root.depth;
}

void Joiner::store(Branch& top) const {
  Bounds bounds;
  std::vector<Child> children(top.nodes * node_width);
  std::vector<std::uint32_t> counts(children.size());
  std::vector<std::uint8_t> depths(children.size());
  std::vector<double> hulls(Space(*meta_).is_on_sphere() ? top.nodes * box_stride * top.box.size()
                                                         : 0);
  std::vector<std::uint8_t> all_equal;
  std::vector<const Branch*> nodes{&top};
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    bounds.add_node(*meta_);
    all_equal.push_back(nodes[node]->all_equal ? 1 : 0);
    for (std::size_t entry = 0; entry < nodes[node]->children.size(); ++entry) {
      const Branch& child = nodes[node]->children[entry];
      for (std::size_t d = 0; d < child.box.size(); ++d) {
        bounds.set_box(entry, d, child.box[d], top.origin[d]);
        if (hulls.empty()) continue;
        double* ends = &hulls[(node * child.box.size() + d) * box_stride + entry];
        ends[0] = child.box[d].low;
        ends[node_width] = child.box[d].high;
      }
      for (std::size_t d = 0; d < child.extent.size(); ++d)
        bounds.set_extent(entry, d, child.extent[d]);
      counts[node * node_width + entry] = child.count;
      depths[node * node_width + entry] = child.depth;
      children[node * node_width + entry] =
          child.nodes == 0 ? child.stored : Child(Child::node, nodes.size());
      if (child.nodes > 0) nodes.push_back(&child);
    }
  }
  const storage::SubtreePage page{static_cast<std::uint32_t>(top.nodes),
                                  top.origin.data(),
                                  children.data(),
                                  counts.data(),
                                  all_equal.data(),
                                  bounds.boxes.data(),
                                  bounds.extents.data(),
                                  depths.data(),
                                  hulls.empty() ? nullptr : hulls.data()};
  const std::uint32_t number = store_(top, encode(page, *meta_));
  for (const Branch* node : nodes) {
    for (const Branch& child : node->children) {
      if (child.nodes > 0 || child.parent == number) continue;
      link_(child.stored.kind() == Child::leaf ? storage::List::cell_parents
                                               : storage::List::node_parents,
            child.stored.number(), number);
    }
  }
  top.stored = {Child::subtree, number};
  top.children = {};
  top.nodes = 0;
}

}  // namespace nearstone::kdtree
