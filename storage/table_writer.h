// Fills an empty column family from ascending keys, by writing its table files directly.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "storage/database.h"
#include "storage/meta.h"

namespace nearstone::storage {

struct TableOptions {
  std::uint32_t first_page = 0;  // Several writers may each fill a run of one column.
  // Keeps a small value out of a large one's block, which is read whole.
  bool is_uneven = false;
};

class TableWriter {
 public:
  // A file's index stays in memory until the file is complete, so `memory` sets the files' size.
  TableWriter(Database& database, Column column, std::size_t memory, TableOptions options = {});
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  ~TableWriter();

  void put(Bytes key, Bytes value);
  // Puts the page under the next number, and returns that.
  std::uint32_t append(Bytes page);
  // Syncs the file that is being written. Unlike finish(), it holds up no other writer.
  void close();
  // Closes the files and makes them part of the database.
  ColumnSize finish();

 private:
  struct Output;
  Database* database_;
  Column column_;
  std::uint64_t file_limit_;
  TableOptions options_;
  std::unique_ptr<Output> output_;
  std::vector<std::string> files_;
  ColumnSize size_;
};

}  // namespace nearstone::storage
