#include "storage/database_state.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/version.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "storage/budget.h"
#include "storage/damage.h"

#include "storage/log_check.h"
#include "storage/patch.h"
#include "storage/write_guard.h"

namespace nearstone::storage {
namespace {

namespace fs = std::filesystem;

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

// We recover from a failure by opening again, which works for every kind of failure.
class NoRecovery : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recovers) override {
    *recovers = false;
  }
};

class ApplyPatches : public rocksdb::MergeOperator {
 public:
  [[nodiscard]] const char* Name() const override { return "nearstone.Patches"; }

  bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
    if (in.existing_value == nullptr) return false;
    Bytes page = in.existing_value->ToStringView();
    std::string next;
    for (const rocksdb::Slice& patch : in.operand_list) {
      if (!apply_patch(page, patch.ToStringView(), next)) return false;
      out->new_value.swap(next);
      page = out->new_value;
    }
    return true;
  }
};

std::atomic<int> timer_users{0};

// While a database is open to write, RocksDB runs a timer thread, and no option prevents that. A
// child forked then would wait for it forever, when exit() destroys the timer. So its exit() ends
// just before that: the first opening has made the timer, and handlers run in reverse.
bool spare_forked_children_the_timer() {
  static bool is_orphaned = false;
  const auto end_early = [](int status, void* /*argument*/) {
    if (!is_orphaned) return;
    std::fflush(nullptr);
    _exit(status);
  };
  return pthread_atfork(nullptr, nullptr, [] { is_orphaned |= timer_users > 0; }) == 0 &&
         on_exit(end_early, nullptr) == 0;
}

bool allows_direct_io(const fs::path& folder) {
  const int descriptor = open((folder / "CURRENT").c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC);
  return descriptor >= 0 && close(descriptor) == 0;
}

// Levels would hand appended rows down file by file, and leave too many to keep open.
void merge_files_of_like_size(rocksdb::Options& options, std::size_t cache_bytes) {
  options.disable_auto_compactions = false;
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.level0_file_num_compaction_trigger = 6;
  options.compaction_options_universal.size_ratio = 30;
  options.compaction_options_universal.max_size_amplification_percent = 50;
  options.target_file_size_base = std::clamp(32 * cache_bytes, 64 * mib, 1024 * mib);
  options.compaction_readahead_size = scan_buffer_bytes;
  options.ttl = options.periodic_compaction_seconds = 0;
}

}  // namespace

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
  if (wanted.access != Access::create) {
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    table.partition_filters = true;
  }

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.merge_operator = std::make_shared<ApplyPatches>();
  options.create_if_missing = options.create_missing_column_families =
      wanted.access == Access::create;
  options.compression = rocksdb::kNoCompression;
  options.level_compaction_dynamic_level_bytes = false;
  options.disable_auto_compactions = true;
  if (wanted.access == Access::write) merge_files_of_like_size(options, wanted.cache_bytes);
  options.max_open_files = -1;  // A reader must survive the removal of its generation.
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  if (wanted.access == Access::salvage)
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  // Only Database::write() begins a new log, since it first syncs the old one.
  options.write_buffer_size = options.max_total_wal_size = 1024 * mib;
  options.arena_block_size = 64 * kib;
  options.allow_concurrent_memtable_write = false;
  // A commit's keys ascend, so each is looked for from where the last went.
  options.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(0));
  options.wal_bytes_per_sync = options.bytes_per_sync = mib;
  options.writable_file_max_buffer_size = 512 * kib;
  options.max_manifest_file_size = mib;
  options.avoid_flush_during_shutdown = true;
  options.max_bgerror_resume_count = 0;
  options.listeners.push_back(std::make_shared<NoRecovery>());
#if ROCKSDB_MAJOR < 10
  options.fail_if_options_file_error = false;
#endif
  options.allow_fallocate = false;
  options.info_log = std::make_shared<NoLog>();
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  return options;
}

Database::State::State(const fs::path& generation, const DatabaseOptions& wanted_options)
    : path(generation),
      wanted(wanted_options),
      listing(generation),
      files{wanted.access >= Access::create},
      env(make_environment(wanted.io_uring, files)),
      options(make_options(wanted)) {
  options.env = env.get();
  options.use_direct_reads = wanted.direct_io && allows_direct_io(path);
  for (std::size_t i = 0; wanted_options.columns.empty() && i < column_names.size(); ++i)
    wanted.columns.push_back(static_cast<Column>(i));
}

Database::State::~State() {
  if (db && wanted.access >= Access::create) --timer_users;
  for (auto* handle : handles) db->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
}

std::vector<rocksdb::ColumnFamilyDescriptor> Database::State::describe_columns() const {
  std::vector<rocksdb::ColumnFamilyDescriptor> columns;
  columns.reserve(wanted.columns.size() + 1);
  for (const Column column : wanted.columns) {
    auto& own = columns.emplace_back(std::string(name_of(column)), options).options;
    // Only a new id is looked for in vain, so the oldest files of the others need no filter.
    own.optimize_filters_for_hits = column != Column::new_ids;
    if (column == Column::new_ids) {
      own.memtable_whole_key_filtering = true;
      own.memtable_prefix_bloom_size_ratio =
          static_cast<double>(wanted.log_bytes) / 64 / static_cast<double>(own.write_buffer_size);
    }
    if (column != Column::nodes) continue;
    // Every query begins in the nodes, whose index is small, so that is read when opening.
    change_tables(own, [](auto& table) {
      table.metadata_cache_options.partition_pinning = rocksdb::PinningTier::kAll;
    });
  }
  columns.emplace_back(rocksdb::kDefaultColumnFamilyName, options);
  return columns;
}

void Database::State::open() {
  if (!is_manifest_whole(path)) throw_damaged("its MANIFEST is cut short or altered");
  if (wanted.access != Access::salvage && has_damaged_log_length(path))
    throw_damaged("the length of a record in its log is altered");
  OpenedDb opened{};
  check(files.may_write
            ? rocksdb::DB::Open(options, path, describe_columns(), &handles, &opened)
            : rocksdb::DB::OpenForReadOnly(options, path, describe_columns(), &handles, &opened),
        "open");
  db = std::unique_ptr<rocksdb::DB>(std::move(opened));  // NOLINT(performance-move-const-arg)
  [[maybe_unused]] static const bool is_prepared = spare_forked_children_the_timer();
  if (files.may_write) ++timer_users;
  for (std::size_t i = 0; i < wanted.columns.size(); ++i)
    by_column.at(index_of(wanted.columns[i])) = handles[i];
}

void Database::State::throw_damaged(std::string_view what) const {
  throw Damage(path.parent_path(), what);
}

void Database::State::check_reads(std::string_view action) const {
  if (const auto cause = files.failed_read.cause()) throw_failure(*cause, false, action);
}

void Database::State::check(const rocksdb::Status& status, std::string_view action) const {
  if (status.ok()) return;
  // RocksDB blames the options when it cannot open CURRENT.
  if (status.IsInvalidArgument()) check_reads(action);
  if (status.IsCorruption() || status.IsPathNotFound() || status.IsNotFound() ||
      status.IsInvalidArgument() || status.IsNotSupported()) {
    throw_damaged(status.ToString());
  }
  throw_failure(status.ToString(), status.IsNoSpace(), action);
}

void Database::State::throw_failure(std::string_view cause, bool is_full,
                                    std::string_view action) const {
  throw Error(is_full ? Errc::disk_full : Errc::io,
              fmt::format("cannot {} {}: {}{}", action, path.parent_path().string(), cause,
                          is_full ? "; free some disk space and try again" : ""));
}

}  // namespace nearstone::storage
