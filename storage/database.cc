#include "storage/database.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <unistd.h>

#include "nearstone/error.h"
#include "storage/budget.h"
#include "storage/environment.h"

namespace nearstone::storage {
namespace {

namespace fs = std::filesystem;

// A table file's index takes at most this share of it, at 4 KiB a block.
constexpr std::size_t data_per_index_byte = 160;

#if ROCKSDB_MAJOR >= 10
using OpenedDb = std::unique_ptr<rocksdb::DB>;
#else
using OpenedDb = rocksdb::DB*;
#endif

// Without a logger of ours, each opening leaves another log file.
class NoLog : public rocksdb::Logger {
 public:
  NoLog() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
  void Logv(rocksdb::InfoLogLevel /*level*/, const char* /*format*/,
            va_list /*arguments*/) override {}
};

bool allows_direct_io(const fs::path& folder) {
  const int descriptor = open((folder / "CURRENT").c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC);
  return descriptor >= 0 && close(descriptor) == 0;
}

// Whatever has changed its default between RocksDB releases is set here.
rocksdb::Options make_options(const DatabaseOptions& wanted) {
  rocksdb::LRUCacheOptions cache;
  cache.capacity = wanted.cache_bytes;
  cache.num_shard_bits = wanted.cache_bytes >= 16 * mib ? 4 : 1;
  cache.high_pri_pool_ratio = 0.9;  // Data blocks only pass through: the page cache keeps them.

  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  table.block_cache = rocksdb::NewLRUCache(cache);
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.index_block_restart_interval = 4;
  table.metadata_cache_options.top_level_index_pinning = rocksdb::PinningTier::kAll;

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.create_if_missing = options.create_missing_column_families = wanted.writable;
  options.compression = rocksdb::kNoCompression;
  options.level_compaction_dynamic_level_bytes = false;
  options.disable_auto_compactions = true;
  options.max_open_files = -1;  // A reader must survive the removal of its generation.
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.allow_fallocate = false;
  options.info_log = std::make_shared<NoLog>();
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  return options;
}

template <class Change>
void change_tables(rocksdb::ColumnFamilyOptions& options, Change change) {
  auto table = *options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
  change(table);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
}

Bytes view(const rocksdb::Slice& slice) { return {slice.data(), slice.size()}; }

}  // namespace

std::size_t index_cache_bytes(std::uint64_t bytes_on_disk) {
  return mib + bytes_on_disk / data_per_index_byte;
}

struct Database::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    for (auto* handle : handles) db->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  }

  [[nodiscard]] rocksdb::ColumnFamilyHandle* handle(Column column) const {
    return handles[index_of(column)];
  }

  [[noreturn]] void throw_damaged(std::string_view what) const {
    throw Error(
        Errc::corrupt,
        fmt::format("the index {} is damaged: {}; restore it from a copy, or build it again",
                    path.parent_path().string(), what));
  }

  void check(const rocksdb::Status& status, std::string_view action) const {
    if (status.ok()) return;
    if (status.IsCorruption() || status.IsPathNotFound() || status.IsNotFound() ||
        status.IsInvalidArgument()) {
      throw_damaged(status.ToString());
    }
    const std::string message =
        fmt::format("cannot {} {}: {}", action, path.parent_path().string(), status.ToString());
    if (status.IsNoSpace()) {
      throw Error(Errc::disk_full, message + "; free some disk space and try again");
    }
    throw Error(Errc::io, message);
  }

  fs::path path;
  std::unique_ptr<rocksdb::Env> env;
  rocksdb::Options options;
  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
};

Database::Database(const fs::path& path, const DatabaseOptions& options)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.path = path;
  state.env = make_environment(options.io_uring);
  state.options = make_options(options);
  state.options.env = state.env.get();
  state.options.use_direct_reads = options.direct_io && allows_direct_io(path);

  std::vector<rocksdb::ColumnFamilyDescriptor> columns;
  columns.reserve(column_names.size() + 1);
  for (const std::string_view name : column_names) {
    columns.emplace_back(std::string(name), state.options);
  }
  // Every query begins in the nodes, whose index is small, so that is read when opening.
  change_tables(columns[index_of(Column::nodes)].options, [](auto& table) {
    table.metadata_cache_options.partition_pinning = rocksdb::PinningTier::kAll;
  });
  columns.emplace_back(rocksdb::kDefaultColumnFamilyName, state.options);
  OpenedDb db{};
  state.check(options.writable
                  ? rocksdb::DB::Open(state.options, path, columns, &state.handles, &db)
                  : rocksdb::DB::OpenForReadOnly(state.options, path, columns, &state.handles, &db),
              "open");
  state.db = std::unique_ptr<rocksdb::DB>(std::move(db));  // NOLINT(performance-move-const-arg)
}

Database::~Database() = default;

const fs::path& Database::path() const { return state_->path; }

bool Database::direct_io() const { return state_->options.use_direct_reads; }

void Database::throw_damaged(std::string_view what) const { state_->throw_damaged(what); }

std::optional<std::string> Database::get(Column column, Bytes key) const {
  std::string value;
  const auto status = state_->db->Get(rocksdb::ReadOptions(), state_->handle(column), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  state_->check(status, "read");
  return value;
}

std::optional<std::string> Database::get_at_or_after(Column column, Bytes key) const {
  const std::unique_ptr<rocksdb::Iterator> cursor(
      state_->db->NewIterator(rocksdb::ReadOptions(), state_->handle(column)));
  cursor->Seek(key);
  state_->check(cursor->status(), "read");
  return cursor->Valid() ? std::optional(cursor->value().ToString()) : std::nullopt;
}

void Database::get_pages(Column column, std::span<const std::uint32_t> numbers,
                         const std::function<void(std::uint32_t, Bytes)>& visit) const {
  const std::vector<BigEndian<std::uint32_t>> encoded(numbers.begin(), numbers.end());
  std::vector<rocksdb::Slice> keys;
  keys.reserve(numbers.size());
  for (const auto& key : encoded) keys.emplace_back(key.bytes());
  std::vector<rocksdb::PinnableSlice> values(keys.size());
  std::vector<rocksdb::Status> statuses(keys.size());
  state_->db->MultiGet(rocksdb::ReadOptions(), state_->handle(column), keys.size(), keys.data(),
                       values.data(), statuses.data(), /*sorted_input=*/true);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (statuses[i].IsNotFound()) {
      throw_damaged(fmt::format("entry {} of \"{}\" is missing", numbers[i], name_of(column)));
    }
    state_->check(statuses[i], "read");
    visit(numbers[i], view(values[i]));
  }
}

void Database::scan(Column column, Bytes first, const Visitor& visit) const {
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  options.readahead_size = scan_buffer_bytes;
  const std::unique_ptr<rocksdb::Iterator> cursor(
      state_->db->NewIterator(options, state_->handle(column)));
  cursor->Seek(first);
  while (cursor->Valid() && visit(view(cursor->key()), view(cursor->value()))) cursor->Next();
  state_->check(cursor->status(), "read");
}

void Database::put(Column column, std::initializer_list<std::pair<Bytes, Bytes>> entries) {
  rocksdb::WriteBatch batch;
  for (const auto& [key, value] : entries) {
    state_->check(batch.Put(state_->handle(column), key, value), "write");
  }
  rocksdb::WriteOptions options;
  options.disableWAL = true;
  state_->check(state_->db->Write(options, &batch), "write");
  state_->check(state_->db->Flush(rocksdb::FlushOptions(), state_->handle(column)), "write");
}

struct TableWriter::Output {
  rocksdb::SstFileWriter file;
  std::uint64_t bytes = 0;
};

TableWriter::TableWriter(Database& database, Column column, std::size_t memory,
                         TableOptions options)
    : database_(&database),
      column_(column),
      file_limit_(memory * (data_per_index_byte / 2)),
      options_(options) {}

TableWriter::~TableWriter() = default;

void TableWriter::put(Bytes key, Bytes value) {
  const Database::State& state = *database_->state_;
  if (!output_) {
    rocksdb::EnvOptions file_options(state.options);
    file_options.bytes_per_sync = 8 * mib;  // The disk works while we do, not only at the end.
    file_options.writable_file_max_buffer_size = 512 * kib;
    rocksdb::Options options = state.options;
    // At 100, RocksDB would never end a block early.
    if (options_.is_uneven)
      change_tables(options, [](auto& table) { table.block_size_deviation = 99; });
    // NOLINTNEXTLINE(modernize-make-unique): the writer cannot be moved into an aggregate.
    output_.reset(new Output{{file_options, options, state.handle(column_),
                              /*invalidate_page_cache=*/false}});
    files_.push_back(state.path / fmt::format("{}-{}-{}.load", name_of(column_),
                                              options_.first_page, files_.size()));
    state.check(output_->file.Open(files_.back()), "write");
  }
  state.check(output_->file.Put(key, value), "write");
  ++size_.pages;
  size_.bytes += value.size();
  size_.largest = std::max<std::uint64_t>(size_.largest, value.size());
  output_->bytes += key.size() + value.size();
  if (output_->bytes >= file_limit_) close();
}

std::uint32_t TableWriter::append(Bytes page) {
  const auto number = static_cast<std::uint32_t>(options_.first_page + size_.pages);
  put(BigEndian(number).bytes(), page);
  return number;
}

void TableWriter::close() {
  if (!output_) return;
  database_->state_->check(output_->file.Finish(), "write");
  output_.reset();
}

ColumnSize TableWriter::finish() {
  close();
  if (!files_.empty()) {
    const Database::State& state = *database_->state_;
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    options.write_global_seqno = false;
    state.check(state.db->IngestExternalFile(state.handle(column_), files_, options), "write");
  }
  return size_;
}

}  // namespace nearstone::storage
