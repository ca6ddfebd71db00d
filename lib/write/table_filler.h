// Packs the sorted entries of hash tables into their pages.
#pragma once

#include <cstdint>
#include <vector>

#include "storage/database.h"

namespace nearstone::write {

class TableFiller {
 public:
  TableFiller(const storage::Meta& meta, storage::TableWriter& heads, storage::TableWriter& chains)
      : meta_(&meta), heads_(&heads), chains_(&chains) {}

  // Keys ascend within a table.
  void add(std::uint64_t key, std::uint32_t row, std::uint32_t size, storage::Bytes sketch);
  void end_table();

 private:
  struct Entries {
    std::vector<std::uint64_t> keys;
    std::vector<std::uint16_t> starts;
    std::vector<std::uint32_t> rows;
    std::vector<std::uint32_t> sizes;
    std::vector<std::uint64_t> sketches;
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
  Entries head_;
  Entries chained_;
  std::vector<std::uint64_t> fences_;
};

}  // namespace nearstone::write
