// The column families and their keys, format version 1.
//
//   meta         "index", "calibration"  -> tables of meta.fbs
//   nodes        page number             -> NodePage of pages.fbs, or SubtreePage of tree_pages.fbs
//   buckets      page number             -> BucketPage
//   refinements  the bucket's number     -> RefinementPage
//   items        row                     -> the value in its stored type, then the id's key
//   leaves       page number             -> LeafPage of tree_pages.fbs
//   ids          the last key in a page  -> IdPage
//
// An lsh index has no leaves, and a kdtree has no buckets, refinements or items.
// Page numbers and rows count from 0 without gaps and take 4 bytes. An id's key is its 8 bytes, or
// its UTF-8 text. These numbers are big-endian, so that keys sort as they do; values and pages are
// little-endian.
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

// The first five are paged, and stand in the order in which the memory budget pays for them.
enum class Column : std::uint8_t { nodes, buckets, refinements, items, leaves, ids, meta };
inline constexpr std::array paged_columns{Column::nodes, Column::buckets, Column::refinements,
                                          Column::items, Column::leaves};
inline constexpr std::array<std::string_view, 7> column_names{
    "nodes", "buckets", "refinements", "items", "leaves", "ids", "meta"};

constexpr std::size_t index_of(Column column) { return static_cast<std::size_t>(column); }
constexpr std::string_view name_of(Column column) { return column_names.at(index_of(column)); }

// An item's internal number.
enum class Row : std::uint32_t {};
constexpr std::uint32_t number_of(Row row) { return static_cast<std::uint32_t>(row); }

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
