// Writes the lists of a bulk load, which storage/lists.h describes.
#pragma once

#include <array>

#include "storage/sorter.h"
#include "storage/table_writer.h"

namespace nearstone::write {

// One thread at a time.
class ListWriter {
 public:
  ListWriter(storage::Database& database, std::size_t memory);

  // The next so many rows lie in this cell.
  void add_places(std::uint32_t cell, std::size_t rows);
  void add_parent(storage::List list, std::uint32_t child, std::uint32_t parent);
  void finish(storage::Tally& tally);

 private:
  // Entries are set in order.
  struct Pages {
    Pages(storage::Database& database, storage::Column column, std::size_t memory);
    void set(std::uint32_t page, std::uint32_t entry, std::uint32_t value);
    void write_page();
    storage::ColumnSize finish();

    storage::TableWriter table;
    std::uint32_t number = 0;
    bool is_used = false;
    std::array<std::uint32_t, storage::list_page_entries> entries{};
  };

  Pages places_;
  Pages links_;
  std::uint32_t rows_ = 0;
  storage::Sorter parents_;
};

}  // namespace nearstone::write
