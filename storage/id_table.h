// Leads from an id's key to its row, format version 1.
//
// A bulk load writes "ids", where a page holds a run of them, since RocksDB takes longer to write
// one key than a kdtree takes to file a point. Those pages never change: "new_ids" overrides them.
// Its value is a row and a byte that says whether a page has the id too, or is empty if it is gone.
#pragma once

#include <optional>

#include "storage/packed.h"
#include "storage/table_writer.h"

namespace nearstone::storage {

class IdWriter {
 public:
  IdWriter(Database& database, Bytes spare_settings, std::size_t memory);

  // Keys ascend.
  void add(Bytes key, Row row);
  void finish();

 private:
  void write_page();

  TableWriter table_;
  Packer keys_;
  std::vector<std::uint32_t> rows_;
};

struct IdEntry {
  std::optional<Row> row;
  bool is_in_page = false;
};

// `keys` ascend.
std::vector<IdEntry> find_ids(const Database& database, std::span<const Bytes> keys);
inline std::optional<Row> find_row(const Database& database, Bytes key) {
  return find_ids(database, {&key, 1})[0].row;
}

// Makes `entry` what find_ids() gives.
Write id_record(Bytes key, IdEntry entry);

// In no particular order.
void for_each_id(const Database& database, const std::function<void(Bytes key, Row)>& visit);

}  // namespace nearstone::storage
