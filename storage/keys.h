// The column families and their keys, format version 1.
//
//   meta         see meta.fbs and journal.h
//   nodes        page number             -> NodePage of pages.fbs, or SubtreePage of tree_pages.fbs
//   buckets      page number             -> BucketPage, or TablePage of table_pages.fbs
//   chains       page number             -> TablePage
//   refinements  page number             -> RefinementPage
//   items        row                     -> the value in its stored type, then the id's key
//   originals    row                     -> a document as it was given: text, or lib/sets/tokens.h
//   leaves       page number             -> LeafPage of tree_pages.fbs
//   places       page number             -> see lists.h
//   links        page number             -> see lists.h
//   postings     page number             -> PostingPage of posting_pages.fbs
//   attributes   row                     -> see lib/attributes/record.h; under the empty key, a
//                                           spare of the Schema
//   ids          the last key in a page  -> IdPage; under the empty key, a spare of the settings
//   new_ids      an id's key             -> see id_table.h
//
// Beside meta, the ids and the attributes with their postings, a kdtree has nodes, leaves and the
// lists; the learned family nodes, buckets, refinements, items and the lists; and the classic
// families all of the others. A page or item that is not in use is the one byte 0. Edits of a page
// are RocksDB's merge operands, in the form of patch.h. A document's value is its length in 4
// bytes, and then what lib/sets/hashed_set.h describes. Page numbers and rows count from 0 without
// gaps and take 4 bytes. An id's key is its 8 bytes, or its UTF-8 text. These numbers are
// big-endian, so that keys sort as they do; values and pages are little-endian.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace nearstone::storage {

static_assert(std::endian::native == std::endian::little, "pages are used in place");

using Bytes = std::string_view;

// Those up to `postings` are paged, and stand in the order in which the memory budget pays for
// them.
enum class Column : std::uint8_t {
  nodes,
  buckets,
  chains,
  refinements,
  items,
  leaves,
  places,
  links,
  postings,
  attributes,
  originals,
  ids,
  new_ids,
  meta
};
inline constexpr std::array paged_columns{Column::nodes,       Column::buckets, Column::chains,
                                          Column::refinements, Column::items,   Column::leaves,
                                          Column::places,      Column::links,   Column::postings};
inline constexpr std::array<std::string_view, 14> column_names{
    "nodes", "buckets",  "chains",     "refinements", "items", "leaves",  "places",
    "links", "postings", "attributes", "originals",   "ids",   "new_ids", "meta"};

// An item has at least a byte of value and one of key.
inline constexpr Bytes vacant_page{"\0", 1};
constexpr bool is_vacant(Bytes page) { return page.size() == vacant_page.size(); }

constexpr std::size_t index_of(Column column) { return static_cast<std::size_t>(column); }
constexpr std::string_view name_of(Column column) { return column_names.at(index_of(column)); }

// An item's internal number.
enum class Row : std::uint32_t {};
constexpr std::uint32_t number_of(Row row) { return static_cast<std::uint32_t>(row); }

// The rows or pages that a page names: a run, as a bulk load gives them out, or else a list.
struct Rows {
  std::uint32_t operator[](std::size_t entry) const {
    return listed == nullptr ? first + entry : listed[entry];
  }

  std::uint32_t first = 0;
  const std::uint32_t* listed = nullptr;
};

inline std::uint32_t swap_bytes(std::uint32_t number) { return __builtin_bswap32(number); }
inline std::uint64_t swap_bytes(std::uint64_t number) { return __builtin_bswap64(number); }

template <std::unsigned_integral Number>
class BigEndian {
 public:
  explicit BigEndian(Number number) : bytes_(std::bit_cast<decltype(bytes_)>(swap_bytes(number))) {}
  [[nodiscard]] Bytes bytes() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::array<char, sizeof(Number)> bytes_{};
};

// Missing bytes count as trailing zeros, so the result orders any keys by their first bytes.
template <std::unsigned_integral Number>
Number from_big_endian(Bytes bytes) {
  Number number = 0;
  if (bytes.size() >= sizeof(Number)) {
    std::memcpy(&number, bytes.data(), sizeof number);
    return swap_bytes(number);
  }
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number |= Number{static_cast<unsigned char>(bytes[i])} << 8 * (sizeof(Number) - 1 - i);
  }
  return number;
}

template <class T>
Bytes bytes_of(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

// One of an array that may lie at any address.
template <class T>
T load(const void* values, std::size_t index = 0) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(values) + index * sizeof value,
              sizeof value);
  return value;
}

// Returns the end of the copy.
inline char* copy_bytes(Bytes bytes, char* out) {
  return std::copy(bytes.begin(), bytes.end(), out);
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Asks the processor to bring this memory into its cache.
inline void prefetch(const void* start, std::size_t bytes) {
  const char* first = static_cast<const char*>(start);
  for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(first + at);
  __builtin_prefetch(first + bytes - 1);
}

}  // namespace nearstone::storage
