// One generation of an index: a RocksDB database, behind the few calls that we need of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/keys.h"

namespace rocksdb {
class Snapshot;
}

namespace nearstone::storage {

enum class Access : std::uint8_t {
  read,     // Also beside a writer in another process.
  salvage,  // The same, but a damaged log counts up to the damage.
  create,   // For a bulk load.
  write,
};

struct DatabaseOptions {
  Access access = Access::read;
  std::size_t cache_bytes = 0;  // For RocksDB's own indexes.
  bool direct_io = false;
  bool io_uring = true;
  // Writes move from the log and from memory into table files once there are so many bytes of them.
  std::size_t log_bytes = std::size_t{1} << 20;
  // A reader may open only some columns, so that damage to the others does not matter.
  std::vector<Column> columns{};
};

// What to give `cache_bytes` so that all of RocksDB's indexes stay in memory.
std::size_t index_cache_bytes(std::uint64_t bytes_on_disk);

// What one scan() holds in memory, beside a value.
inline constexpr std::size_t scan_buffer_bytes = std::size_t{256} << 10;

// Its files as they are at one moment. While nothing is committed, they mostly stay equal.
struct Listing {
  explicit Listing(const std::filesystem::path& generation);
  friend bool operator==(const Listing&, const Listing&) = default;

  std::string origin;  // Differs between generations, even of one name.
  std::string manifests;
  std::string logs;
  std::uint64_t log_bytes = 0;
  std::uint64_t bytes = 0;
};

struct Write {
  enum class Kind : std::uint8_t { put, patch, erase };
  Column column;
  std::string key;
  std::string value{};
  Kind kind = Kind::put;
};

enum class Durability : std::uint8_t {
  flushed,  // Nothing survives before flush().
  logged,   // It survives the process.
  synced,   // And the machine.
};

// Copies share the open database. Any number of threads may read while one writes.
class Database {
 public:
  // Returning false ends a scan.
  using Visitor = std::function<bool(Bytes key, Bytes value)>;

  Database(const std::filesystem::path& path, const DatabaseOptions& options);

  // Writes a new MANIFEST for whatever table files are legible, and sets the others aside.
  static void repair(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const;
  [[nodiscard]] bool direct_io() const;
  // From just before it was opened.
  [[nodiscard]] const Listing& listing() const;

  // Its size on disk.
  [[nodiscard]] std::uint64_t bytes() const;

  // A copy that sees no later write.
  [[nodiscard]] Database snapshot() const;

  [[nodiscard]] std::optional<std::string> get(Column column, Bytes key) const;
  // Visits the first entry at or after each key, if there is one. `keys` ascend.
  void seek_each(Column column, std::span<const Bytes> keys,
                 const std::function<void(std::size_t index, Bytes key, Bytes value)>& visit) const;
  // Reads pages in parallel. `numbers` ascend without repeats, and each page must exist.
  void get_pages(Column column, std::span<const std::uint32_t> numbers,
                 const std::function<void(std::uint32_t, Bytes)>& visit) const;
  // The same, but passes over those that do not.
  void find_pages(Column column, std::span<const std::uint32_t> numbers,
                  const std::function<void(std::uint32_t, Bytes)>& visit) const;
  // Visits the keys from `first` on, in order.
  void scan(Column column, Bytes first, const Visitor& visit) const;
  // Also of the blocks that no scan reads.
  void check_all_checksums() const;

  // Atomic. After a failure here or below, the database has to be opened again.
  void write(std::span<const Write> writes, Durability durability);
  void sync();
  // Whether such a failure has happened in the background.
  [[nodiscard]] bool has_failed() const;
  // Puts all writes into synced table files, so that readers have no log to replay.
  void flush();
  // Returns once RocksDB has merged the table files that it finds too many.
  void wait_for_merges() const;
  // From here on no file changes, and another writer may open them. Reading goes on.
  void stop_writing() noexcept;

  [[noreturn]] void throw_damaged(std::string_view what) const;

 private:
  friend class TableWriter;
  struct State;
  std::shared_ptr<State> state_;
  std::shared_ptr<const rocksdb::Snapshot> snapshot_;  // Released before `state_` is.
};

}  // namespace nearstone::storage
