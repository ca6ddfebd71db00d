// Packs the sorted entries of hash tables into their pages.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "storage/database.h"
#include "storage/table_pages.h"

namespace nearstone::write {

// The chained pages of a head with so many entries.
constexpr std::size_t chained_pages(std::size_t entries) {
  return entries == 0 ? 0 : (entries - 1) / storage::max_table_entries;
}

class TableFiller {
 public:
  TableFiller(const storage::Meta& meta, storage::TableWriter& heads, storage::TableWriter& chains)
      : meta_(&meta), heads_(&heads), chains_(&chains) {}

  // Keys ascend within a table.
  void add(std::uint64_t key, std::uint32_t row, std::uint32_t size, const char* sketch) {
    const std::uint64_t head = head_of(meta_->tables, 0, key);
    if (next_head_ < head) write_heads_before(head);
    if (chained_.count == room) write_chained();
    Entries& entries = head_.count < room ? head_ : chained_;
    const std::size_t count = entries.count++;
    entries.keys[entries.key_count] = key;
    entries.starts[entries.key_count] = count;
    entries.key_count += count == 0 || key != last_key_ ? 1 : 0;
    last_key_ = key;
    entries.rows[count] = row;
    entries.sizes[count] = size;
    const std::size_t words = meta_->tables.sketch_words;
    for (std::size_t word = 0; word < words; ++word)
      entries.sketches[count * words + word] = storage::load<std::uint64_t>(sketch, word);
  }
  void end_table();

 private:
  static constexpr std::size_t room = storage::max_table_entries;
  struct Entries {
    std::size_t count = 0;
    std::size_t key_count = 0;
    std::array<std::uint64_t, room> keys;
    std::array<std::uint16_t, room + 1> starts;
    std::array<std::uint32_t, room> rows;
    std::array<std::uint32_t, room> sizes;
    std::array<std::uint64_t, room * storage::max_sketch_words> sketches;
  };

  // Leaves `entries` empty.
  std::string take_page(Entries& entries, std::span<const std::uint64_t> fences) const;
  void write_chained();
  void write_heads_before(std::uint64_t end);

  const storage::Meta* meta_;
  storage::TableWriter* heads_;
  storage::TableWriter* chains_;
  std::uint64_t next_head_ = 0;  // Within the table.
  std::uint32_t next_chained_ = 0;
  std::uint64_t last_key_ = 0;
  Entries head_{};
  Entries chained_{};
  std::vector<std::uint64_t> fences_;
};

}  // namespace nearstone::write
