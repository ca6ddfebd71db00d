// Arrays of 32-bit numbers that are kept in pages, format version 1.
//
// A page is 256 of them, and a vacant one stands for 256 times `nowhere`. The places of the rows
// fill the column "places". The other lists take turns in "links", page by page.
// A *cell* is a bucket of the learned family, or a leaf of a kdtree.
#pragma once

#include <cstdint>

#include "storage/keys.h"

namespace nearstone::storage {

inline constexpr std::uint32_t nowhere = ~std::uint32_t{0};
inline constexpr std::size_t list_page_entries = 256;
inline constexpr std::size_t list_page_bytes = list_page_entries * sizeof(std::uint32_t);

enum class List : std::uint8_t {
  // Stacks of the numbers that are free to be used again. Tally has their heights.
  vacant_rows,
  vacant_cells,
  vacant_nodes,
  // The page of "nodes" that names each.
  cell_parents,
  node_parents,
  // The cell that holds each row.
  places,
};
inline constexpr std::size_t vacancy_lists = 3;

// That of the children of a router's node.
constexpr List parents_at(std::uint32_t level) {
  return level == 0 ? List::cell_parents : List::node_parents;
}

struct ListPlace {
  Column column;
  std::uint32_t page;
  std::uint32_t entry;
};

constexpr ListPlace place_in(List list, std::uint32_t index) {
  const std::uint32_t page = index / list_page_entries;
  const std::uint32_t entry = index % list_page_entries;
  if (list == List::places) return {Column::places, page, entry};
  return {Column::links,
          page * static_cast<std::uint32_t>(List::places) + static_cast<std::uint32_t>(list),
          entry};
}

inline std::uint32_t entry_of(Bytes page, std::uint32_t entry) {
  return is_vacant(page) ? nowhere : load<std::uint32_t>(page.data(), entry);
}

}  // namespace nearstone::storage
