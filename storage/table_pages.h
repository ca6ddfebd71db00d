// Encodes, checks and views the pages that table_pages.fbs describes.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "storage/meta.h"

namespace nearstone::storage {

inline constexpr std::size_t max_table_entries = 256;

struct TablePage {
  std::span<const std::uint64_t> keys;
  const std::uint16_t* starts;
  std::span<const std::uint32_t> rows;
  const std::uint32_t* sizes;  // Null unless the values are documents.
  const std::uint64_t* sketches;
  Rows chain;
  std::span<const std::uint64_t> fences;
};

// Calls `visit(first, count)` for each run of consecutive pages in a part of a chain.
template <class Visitor>
void for_each_run(Rows chain, std::uint32_t from, std::uint32_t end, Visitor visit) {
  while (from < end) {
    std::uint32_t count = chain.listed == nullptr ? end - from : 1;
    while (from + count < end && chain[from + count] == chain[from] + count) ++count;
    visit(chain[from], count);
    from += count;
  }
}

inline std::uint32_t head_of(const Tables& tables, std::size_t table, std::uint64_t key) {
  return table * tables.heads + ((key >> 32) * tables.heads >> 32);
}

inline constexpr std::size_t refined_rows = 32;

inline std::size_t refined_bytes(const Tables& tables) {
  return refined_rows * 8 * tables.refinement_words;
}
// It reads none of the page.
inline const char* refinement_of(const Tables& tables, Bytes page, std::uint32_t row) {
  return page.end() - (refined_rows - row % refined_rows) * 8 * tables.refinement_words;
}

std::string encode(const TablePage& page, const Meta& meta);
bool is_sound_table_page(Bytes page, const Meta& meta);
// It reads only the start of the page.
TablePage view_table_page(const char* page);

}  // namespace nearstone::storage
