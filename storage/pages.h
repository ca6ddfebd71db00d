// Encodes, checks and views the pages that pages.fbs describes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "storage/meta.h"
#include "storage/patch.h"

namespace nearstone::storage {

inline constexpr std::size_t max_page_entries = 1024;
inline constexpr std::size_t sketch_block = 64;

constexpr std::size_t padded_entries(std::size_t count) { return round_up(count, 16); }
constexpr std::size_t padded_factors(std::size_t count) { return round_up(count, 32); }

constexpr std::size_t code_bytes(std::size_t count, std::size_t padded_dimensions) {
  return count * padded_dimensions / 2 + 64;
}

constexpr std::size_t sketch_bytes(std::size_t count, std::size_t padded_dimensions) {
  return padded_entries(count) * padded_dimensions / 8 + sketch_block;
}

// Where an entry's first byte of sketch lies, and how far apart its further bytes are.
struct SketchPlace {
  std::size_t first;
  std::size_t stride;
};

constexpr SketchPlace place_of_sketch(std::size_t entry, std::size_t count, std::size_t runs) {
  const std::size_t block = entry / sketch_block * sketch_block;
  return {block * runs + entry - block, std::min(sketch_block, padded_entries(count) - block)};
}

struct Factors {
  float offset;
  float gain;
};

constexpr std::size_t refinement_stride(std::size_t padded_dimensions) {
  return sizeof(Factors) + padded_dimensions / 2;
}

constexpr std::size_t refinement_bytes(std::size_t count, std::size_t padded_dimensions) {
  return count * sizeof(Factors) + code_bytes(count, padded_dimensions);
}

struct RefinementPage {
  std::span<const std::uint8_t> entries;
};

struct NodePage {
  std::uint32_t level;
  std::span<const float> centre;
  std::span<const std::uint32_t> children;
  std::span<const float> offsets;
  std::span<const float> gains;
  std::span<const std::uint8_t> codes;
  const float* squares;
  float radius;
  std::uint32_t changes;
};

struct BucketPage {
  Rows rows;
  std::uint32_t count;
  bool all_equal;
  std::span<const float> centre;
  std::span<const std::uint16_t> offsets;
  std::span<const std::uint16_t> gains;
  std::span<const std::uint8_t> sketches;
  float radius = 0;
  std::uint32_t changes = 0;
};

// A node's codes and a bucket's sketches end their page, so they are aligned to a cache line
// wherever its end is.
std::string encode(const RefinementPage& page);
std::string encode(const NodePage& page);
std::string encode(const BucketPage& page);

// Whether a page of any column can be viewed. Its bytes must be aligned to 8.
bool is_sound(Column column, Bytes page, const Meta& meta);

inline std::size_t refinement_count(Bytes page, std::size_t padded_dimensions) {
  return (page.size() - refinement_bytes(0, 0)) / refinement_stride(padded_dimensions);
}
// Null unless the page has `count` entries. It reads none of the page, which saves a cache miss.
inline const std::uint8_t* view_refinements(Bytes page, std::size_t count,
                                            std::size_t padded_dimensions) {
  const std::size_t header = page.size() - refinement_bytes(count, padded_dimensions);
  const bool agrees = header < refinement_stride(padded_dimensions);
  return agrees ? reinterpret_cast<const std::uint8_t*>(page.data() + header) : nullptr;
}
std::size_t refinement_page_bytes(std::size_t count, std::size_t padded_dimensions);
// Turns a page of `count` entries into one of its first `kept` and then `added`. The offsets of
// `replaced` count from the first entry, and lie within those that are kept.
std::vector<Splice> splice_refinements(std::size_t count, std::size_t kept,
                                       std::span<const Splice> replaced, Bytes added,
                                       std::size_t padded_dimensions);

NodePage view_node(const char* page);
BucketPage view_bucket(const char* page);

}  // namespace nearstone::storage
