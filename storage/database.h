// One generation of an index: a RocksDB database, behind the few calls that we need of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/keys.h"
#include "storage/meta.h"

namespace nearstone::storage {

struct DatabaseOptions {
  bool writable = false;        // Also creates it.
  std::size_t cache_bytes = 0;  // For RocksDB's own indexes.
  bool direct_io = false;
  bool io_uring = true;
};

// What to give `cache_bytes` so that all of RocksDB's indexes stay in memory.
std::size_t index_cache_bytes(std::uint64_t bytes_on_disk);

// What one scan() holds in memory, beside a value.
inline constexpr std::size_t scan_buffer_bytes = std::size_t{256} << 10;

// Any number of threads may read.
class Database {
 public:
  // Returning false ends a scan.
  using Visitor = std::function<bool(Bytes key, Bytes value)>;

  Database(const std::filesystem::path& path, const DatabaseOptions& options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  [[nodiscard]] const std::filesystem::path& path() const;
  [[nodiscard]] bool direct_io() const;

  [[nodiscard]] std::optional<std::string> get(Column column, Bytes key) const;
  [[nodiscard]] std::optional<std::string> get_at_or_after(Column column, Bytes key) const;
  // Reads pages in parallel. `numbers` ascend without repeats, and each page must exist.
  void get_pages(Column column, std::span<const std::uint32_t> numbers,
                 const std::function<void(std::uint32_t, Bytes)>& visit) const;
  // Visits the keys from `first` on, in order.
  void scan(Column column, Bytes first, const Visitor& visit) const;

  // Atomic, and in a synced table file when it returns, so that readers have no log to replay.
  void put(Column column, std::initializer_list<std::pair<Bytes, Bytes>> entries);

  [[noreturn]] void throw_damaged(std::string_view what) const;

 private:
  friend class TableWriter;
  struct State;
  std::unique_ptr<State> state_;
};

struct TableOptions {
  std::uint32_t first_page = 0;  // Several writers may each fill a run of one column.
  // Keeps a small value out of a large one's block, which is read whole.
  bool is_uneven = false;
};

// Fills an empty column family from ascending keys, by writing its table files directly.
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
