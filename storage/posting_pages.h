// Edits, checks and views the pages that posting_pages.fbs describes.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "storage/keys.h"

namespace nearstone::storage {

inline constexpr std::uint32_t chunk_rows = 4096;
inline constexpr std::size_t max_posting_key_bytes = 44;
inline constexpr std::size_t max_postings = 32 * chunk_rows;  // In one page.

// A key's bytes and then zeros, as big-endian numbers, so that it orders as they do.
using PostingKey = std::array<std::uint64_t, 6>;

PostingKey to_posting_key(Bytes bytes);

struct Posting {
  PostingKey key;
  std::uint16_t row;  // Within its chunk.
  bool is_added = true;
};

struct PostingPage {
  [[nodiscard]] bool has_overflowed() const { return width == 0; }
  [[nodiscard]] PostingKey key(std::size_t index) const {
    return to_posting_key({keys + index * width, width});
  }
  // The first key from `first` on that is not below `bound`.
  [[nodiscard]] std::size_t lower_bound(std::size_t first, const PostingKey& bound) const;
  // Of the keys from `first` up to `end`.
  [[nodiscard]] std::span<const std::uint16_t> rows_of(std::size_t first, std::size_t end) const;

  std::size_t width = 1;
  const char* keys = nullptr;
  std::span<const std::uint16_t> counts{};
  const std::uint32_t* marks = nullptr;
  std::span<const std::uint16_t> rows{};
};

// The bytes must be aligned to 8. A vacant page has no entries.
bool is_sound_posting_page(Bytes page);
PostingPage view_postings(Bytes page);

std::string overflowed_postings();
// `changes` are sorted by key and then by row. Empty if one adds an entry that is there, or takes
// one that is not.
std::optional<std::string> edit_postings(Bytes page, std::span<const Posting> changes);

}  // namespace nearstone::storage
