// What stands behind a Database, for the files of storage/ that call RocksDB.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <array>

#include "storage/database.h"
#include "storage/environment.h"

namespace nearstone::storage {

// A table file's index takes at most this share of it, at 4 KiB a block.
inline constexpr std::size_t data_per_index_byte = 160;

rocksdb::Options make_options(const DatabaseOptions& wanted);

template <class Change>
void change_tables(rocksdb::ColumnFamilyOptions& options, Change change) {
  auto table = *options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  change(table);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
}

struct Database::State {
  // Not yet open.
  State(const std::filesystem::path& generation, const DatabaseOptions& wanted);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  [[nodiscard]] std::vector<rocksdb::ColumnFamilyDescriptor> describe_columns() const;
  void open();
  [[nodiscard]] rocksdb::ColumnFamilyHandle* handle(Column column) const {
    return by_column.at(index_of(column));
  }
  [[noreturn]] void throw_damaged(std::string_view what) const;
  [[noreturn]] void throw_failure(std::string_view cause, bool is_full,
                                  std::string_view action) const;
  // Throws if a file could not be read, which RocksDB does not always say.
  void check_reads(std::string_view action) const;
  void check(const rocksdb::Status& status, std::string_view action) const;

  std::filesystem::path path;
  DatabaseOptions wanted;
  Listing listing;
  FileState files;
  std::unique_ptr<rocksdb::Env> env;
  rocksdb::Options options;
  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  std::array<rocksdb::ColumnFamilyHandle*, column_names.size()> by_column{};
  std::size_t unflushed_bytes = 0;
  bool has_unsynced = false;
};

}  // namespace nearstone::storage
