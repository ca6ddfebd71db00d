// The "ids" column, which leads from an id's key to its row. A page holds a run of them, since
// RocksDB takes longer to write one key than a kdtree takes to file a point.
#pragma once

#include <optional>

#include "storage/database.h"
#include "storage/packed.h"

namespace nearstone::storage {

class IdWriter {
 public:
  IdWriter(Database& database, std::size_t memory) : table_(database, Column::ids, memory) {}

  // Keys ascend.
  void add(Bytes key, Row row);
  void finish();

 private:
  void write_page();

  TableWriter table_;
  Packer keys_;
  std::vector<std::uint32_t> rows_;
};

std::optional<Row> find_row(const Database& database, Bytes key);
std::uint64_t count_ids(const Database& database);

}  // namespace nearstone::storage
