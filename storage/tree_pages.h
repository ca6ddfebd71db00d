// Encodes, checks and views the pages that tree_pages.fbs describes.
#pragma once

#include <cstdint>

#include <string>

#include "storage/meta.h"
#include "storage/packed.h"

namespace nearstone::storage {

// The entries of a node, and the items of a block.
inline constexpr std::size_t node_width = 16;
inline constexpr std::size_t max_leaf_items = node_width * node_width;
// The numbers that a node has for each dimension of its boxes or extents.
inline constexpr std::size_t box_stride = 2 * node_width;

struct Child {
  enum Kind : std::uint32_t { node, subtree, leaf, none };

  Child() = default;
  Child(Kind kind, std::uint32_t number) : bits(kind << 30 | number) {}
  [[nodiscard]] Kind kind() const { return static_cast<Kind>(bits >> 30); }
  [[nodiscard]] std::uint32_t number() const { return bits & ~(3U << 30); }

  std::uint32_t bits = none << 30;
};

// The arrays have no lengths here, since reading each would cost a search a cache miss.
struct SubtreePage {
  std::uint32_t nodes;
  const double* origin;
  const Child* children;
  const std::uint32_t* counts;
  const std::uint8_t* all_equal;
  const float* boxes;
  const double* extents;
  const std::uint8_t* depths;
  const double* hulls;  // Null if the boxes follow from the extents.
};

struct LeafPage {
  Rows rows;
  bool all_equal;
  const double* origin;
  const float* boxes;
  const float* points;
  Packed items;
  const double* extents;
};

// Boxes and points are aligned to a cache line wherever the page's end is.
std::string encode(const SubtreePage& page, const Meta& meta);
std::string encode(const LeafPage& page, const Meta& meta);

// Whether the views below can be used on these bytes, which must be aligned to 8.
bool is_sound_subtree(Bytes page, const Meta& meta);
bool is_sound_leaf(Bytes page, const Meta& meta);

SubtreePage view_subtree(const char* page);
LeafPage view_leaf(const char* page);

}  // namespace nearstone::storage
