// Packs the sorted entries of hash tables into their pages.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "storage/table_pages.h"
#include "storage/table_writer.h"

namespace nearstone::write {

// The chained pages of a head with so many entries.
constexpr std::size_t chained_pages(std::size_t entries) {
  return entries == 0 ? 0 : (entries - 1) / storage::max_table_entries;
}

// The entries of one page.
class TableEntries {
 public:
  // NOLINTNEXTLINE(*-member-init): the arrays are written before they are read.
  explicit TableEntries(const storage::Meta& meta) : meta_(&meta) {}

  // Keys ascend.
  void add(std::uint64_t key, std::uint32_t row, std::uint32_t size, const void* sketch) {
    const std::size_t count = count_++;
    keys_[key_count_] = key;
    starts_[key_count_] = count;
    key_count_ += count == 0 || key != last_key_ ? 1 : 0;
    last_key_ = key;
    rows_[count] = row;
    sizes_[count] = size;
    const std::size_t words = meta_->tables.sketch_words;
    for (std::size_t word = 0; word < words; ++word)
      sketches_[count * words + word] = storage::load<std::uint64_t>(sketch, word);
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] bool is_full() const { return count_ == room; }
  [[nodiscard]] std::uint64_t first_key() const { return keys_[0]; }
  // Leaves it empty.
  std::string take_page(storage::Rows chain = {}, std::span<const std::uint64_t> fences = {});

 private:
  static constexpr std::size_t room = storage::max_table_entries;

  const storage::Meta* meta_;
  std::size_t count_ = 0;
  std::size_t key_count_ = 0;
  std::uint64_t last_key_ = 0;
  std::array<std::uint64_t, room> keys_;
  std::array<std::uint16_t, room + 1> starts_;
  std::array<std::uint32_t, room> rows_;
  std::array<std::uint32_t, room> sizes_;
  std::array<std::uint64_t, room * storage::max_sketch_words> sketches_;
};

class TableFiller {
 public:
  TableFiller(const storage::Meta& meta, storage::TableWriter& heads, storage::TableWriter& chains)
      : meta_(&meta), heads_(&heads), chains_(&chains), head_(meta), chained_(meta) {}

  // Keys ascend within a table.
  void add(std::uint64_t key, std::uint32_t row, std::uint32_t size, const char* sketch) {
    const std::uint64_t head = head_of(meta_->tables, 0, key);
    if (next_head_ < head) write_heads_before(head);
    if (chained_.is_full()) write_chained();
    (head_.is_full() ? chained_ : head_).add(key, row, size, sketch);
  }
  void end_table();

 private:
  void write_chained();
  void write_heads_before(std::uint64_t end);

  const storage::Meta* meta_;
  storage::TableWriter* heads_;
  storage::TableWriter* chains_;
  std::uint64_t next_head_ = 0;  // Within the table.
  std::uint32_t next_chained_ = 0;
  TableEntries head_;
  TableEntries chained_;
  std::vector<std::uint64_t> fences_;
};

}  // namespace nearstone::write
