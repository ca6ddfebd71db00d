// The rows that match a filter, and the pages in which they lie.
#pragma once

#include <bit>
#include <cstdint>
#include <mutex>

#include <memory>
#include <span>

#include "lib/attributes/filter.h"
#include "storage/page_store.h"

namespace nearstone::attributes {

// A bit for each number, the lowest first.
struct Bitmap {
  Bitmap() = default;
  // With room for whole chunks. Memory that is left unwritten costs nothing.
  Bitmap(std::uint64_t size, bool is_cleared);

  [[nodiscard]] bool contains(std::uint32_t number) const {
    return (words[number / 64] >> number % 64 & 1) != 0;
  }
  // NOLINTNEXTLINE(readability-make-member-function-const): the words are its own.
  void insert(std::uint32_t number) { words[number / 64] |= std::uint64_t{1} << number % 64; }

  // Of those from `first` up to `end`.
  template <class Visitor>
  void for_each(std::uint64_t first, std::uint64_t end, Visitor visit) const {
    for (std::uint64_t at = first / 64 * 64; at < end; at += 64) {
      for (std::uint64_t word = words[at / 64]; word != 0; word &= word - 1) {
        const std::uint64_t number = at + std::countr_zero(word);
        if (number >= first && number < end) visit(static_cast<std::uint32_t>(number));
      }
    }
  }

  std::unique_ptr<std::uint64_t[]> memory;
  std::span<std::uint64_t> words;
};

// Any number of threads may use it.
class Matches {
 public:
  static std::size_t memory_for(const storage::Meta& meta);

  // `reader` is attached to the version that `meta` describes.
  Matches(const Filter& filter, const storage::Meta& meta, storage::PageReader& reader);

  // Vacant rows may be among them, since they look like items without attributes.
  [[nodiscard]] const Bitmap& rows() const { return rows_; }
  [[nodiscard]] bool contains(std::uint32_t row) const { return rows_.contains(row); }
  // Of items.
  [[nodiscard]] std::uint64_t count() const { return count_; }

  // Whether a search should soon meet enough of them, to judge by one chunk.
  [[nodiscard]] bool are_dense() const;
  // Sets bit i of `bits` if the i-th of the rows matches, and returns how many do. `bits` has room
  // for whole words.
  std::size_t select(storage::Rows rows, std::size_t count, std::uint64_t* bits) const;

  // Finds the cells that hold a match and the pages of "nodes" above them, if passing over the
  // others is worth that. It must have returned before those below are called.
  void locate(const storage::Meta& meta, storage::PageReader& reader) const;
  [[nodiscard]] bool knows_cells() const { return !cells_.words.empty(); }
  [[nodiscard]] bool may_lie_in_cell(std::uint32_t cell) const {
    return cells_.words.empty() || cells_.contains(cell);
  }
  [[nodiscard]] bool may_lie_below(std::uint32_t node) const {
    return nodes_.words.empty() || nodes_.contains(node);
  }

 private:
  friend class PartialMatches;

  explicit Matches(const storage::Meta& meta) : rows_(meta.rows, false), count_(meta.count) {}
  [[nodiscard]] std::uint32_t sampled_chunk() const;

  Bitmap rows_;
  std::uint64_t count_;
  mutable std::mutex mutex_;
  mutable bool is_located_ = false;
  mutable Bitmap cells_;
  mutable Bitmap nodes_;
};

}  // namespace nearstone::attributes
