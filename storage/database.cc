#include "storage/database.h"

#include <fmt/core.h>
#include <rocksdb/convenience.h>

#include <set>
#include <thread>

#include "nearstone/error.h"
#include "storage/budget.h"
#include "storage/database_state.h"

namespace nearstone::storage {
namespace {

namespace fs = std::filesystem;

constexpr int most_attempts = 200;
// What RocksDB keeps in memory for an entry, beside its bytes.
constexpr std::size_t entry_overhead = 40;

rocksdb::ReadOptions reading(const std::shared_ptr<const rocksdb::Snapshot>& snapshot) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  return options;
}

}  // namespace

std::size_t index_cache_bytes(std::uint64_t bytes_on_disk) {
  return mib + bytes_on_disk / data_per_index_byte;
}

// A writer may remove files meanwhile, or the whole generation.
Listing::Listing(const fs::path& generation) {
  std::error_code error;
  origin =
      fmt::format("{} {}", generation.filename().string(),
                  fs::last_write_time(generation / "IDENTITY", error).time_since_epoch().count());
  std::set<fs::path> files;
  for (fs::directory_iterator file(generation, error); file != end(file); file.increment(error))
    files.insert(*file);
  for (const fs::path& file : files) {
    const std::uint64_t size = fs::file_size(file, error);
    if (error) continue;
    const std::string name = file.filename();
    bytes += size;
    if (name.starts_with("MANIFEST-")) manifests += fmt::format("{} {} ", name, size);
    if (!name.ends_with(".log")) continue;
    logs += name;
    log_bytes += size;
  }
}

// A reader takes the MANIFEST first and the logs later. If a writer has moved a log into table
// files in between, it finds neither, and RocksDB does not notice.
Database::Database(const fs::path& path, const DatabaseOptions& options) {
  for (int attempt = 1; attempt <= most_attempts; ++attempt) {
    state_ = std::make_shared<State>(path, options);
    if (state_->files.may_write) {
      state_->open();
      return;
    }
    const Listing& before = state_->listing;
    try {
      state_->open();
      const Listing after(path);
      if (after.logs == before.logs || after.manifests == before.manifests) return;
    } catch (const Error&) {
      if (Listing(path) == before) throw;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(250 * attempt));
  }
  throw Error(Errc::locked, fmt::format("cannot open {}, since its writer never pauses; try again",
                                        path.parent_path().string()));
}

void Database::repair(const fs::path& path) {
  State state(path, {.access = Access::create, .cache_bytes = mib});
  state.check(rocksdb::RepairDB(path, state.options, state.describe_columns(), state.options),
              "repair");
  state.open();  // Creates the columns that had no file.
}

const fs::path& Database::path() const { return state_->path; }

bool Database::direct_io() const { return state_->options.use_direct_reads; }

const Listing& Database::listing() const { return state_->listing; }

std::uint64_t Database::bytes() const {
  return state_->wanted.access < Access::create ? listing().bytes : Listing(path()).bytes;
}

void Database::throw_damaged(std::string_view what) const { state_->throw_damaged(what); }

Database Database::snapshot() const {
  Database copy = *this;
  if (state_->wanted.access < Access::create || snapshot_) return copy;
  copy.snapshot_ = {state_->db->GetSnapshot(), [state = state_](const rocksdb::Snapshot* taken) {
                      state->db->ReleaseSnapshot(taken);
                    }};
  return copy;
}

std::optional<std::string> Database::get(Column column, Bytes key) const {
  std::string value;
  const auto status = state_->db->Get(reading(snapshot_), state_->handle(column), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  state_->check(status, "read");
  return value;
}

void Database::seek_each(Column column, std::span<const Bytes> keys,
                         const std::function<void(std::size_t, Bytes, Bytes)>& visit) const {
  if (keys.empty()) return;
  const std::unique_ptr<rocksdb::Iterator> cursor(
      state_->db->NewIterator(reading(snapshot_), state_->handle(column)));
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i == 0 || cursor->key().ToStringView() < keys[i]) cursor->Seek(keys[i]);
    state_->check(cursor->status(), "read");
    if (!cursor->Valid()) return;
    visit(i, cursor->key().ToStringView(), cursor->value().ToStringView());
  }
}

void Database::get_pages(Column column, std::span<const std::uint32_t> numbers,
                         const std::function<void(std::uint32_t, Bytes)>& visit) const {
  auto next = numbers.begin();
  find_pages(column, numbers, [&](std::uint32_t number, Bytes page) {
    if (number == *next) visit(*next++, page);
  });
  if (next != numbers.end())
    throw_damaged(fmt::format("entry {} of \"{}\" is missing", *next, name_of(column)));
}

void Database::find_pages(Column column, std::span<const std::uint32_t> numbers,
                          const std::function<void(std::uint32_t, Bytes)>& visit) const {
  const std::vector<BigEndian<std::uint32_t>> encoded(numbers.begin(), numbers.end());
  std::vector<rocksdb::Slice> keys;
  keys.reserve(numbers.size());
  for (const auto& key : encoded) keys.emplace_back(key.bytes());
  std::vector<rocksdb::PinnableSlice> values(keys.size());
  std::vector<rocksdb::Status> statuses(keys.size());
  state_->db->MultiGet(reading(snapshot_), state_->handle(column), keys.size(), keys.data(),
                       values.data(), statuses.data(), /*sorted_input=*/true);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (statuses[i].IsNotFound()) continue;
    state_->check(statuses[i], "read");
    visit(numbers[i], values[i].ToStringView());
  }
}

void Database::scan(Column column, Bytes first, const Visitor& visit) const {
  rocksdb::ReadOptions options = reading(snapshot_);
  options.fill_cache = false;
  options.readahead_size = scan_buffer_bytes;
  const std::unique_ptr<rocksdb::Iterator> cursor(
      state_->db->NewIterator(options, state_->handle(column)));
  // A cursor over several files may go on with the others when one has failed.
  for (cursor->Seek(first); cursor->Valid() && cursor->status().ok(); cursor->Next()) {
    if (!visit(cursor->key().ToStringView(), cursor->value().ToStringView())) return;
  }
  state_->check(cursor->status(), "read");
}

void Database::check_all_checksums() const {
  std::vector<rocksdb::LiveFileMetaData> files;
  state_->db->GetLiveFilesMetaData(&files);
  for (const rocksdb::LiveFileMetaData& file : files) {
    const fs::path path = state_->path / fs::path(file.name).filename();
    const auto status = rocksdb::VerifySstFileChecksum(state_->options, {}, path);
    // A writer may have merged it away.
    std::error_code unknown;
    if (fs::exists(path, unknown) || unknown) state_->check(status, "read");
  }
}

void Database::write(std::span<const Write> writes, Durability durability) {
  State& state = *state_;
  std::size_t bytes = 0;
  for (const Write& one : writes) bytes += one.key.size() + one.value.size() + entry_overhead;
  // Before the write, so that no failure here is taken for one of a write that has happened.
  if (state.unflushed_bytes >= state.wanted.log_bytes) {
    sync();
    rocksdb::FlushOptions options;
    options.wait = false;
    state.check(state.db->Flush(options, state.handles), "write");
    state.unflushed_bytes = 0;
  }
  rocksdb::WriteBatch batch(bytes);
  for (const auto& [column, key, value, kind] : writes) {
    auto* handle = state.handle(column);
    state.check(kind == Write::Kind::put     ? batch.Put(handle, key, value)
                : kind == Write::Kind::patch ? batch.Merge(handle, key, value)
                                             : batch.Delete(handle, key),
                "write");
  }
  rocksdb::WriteOptions options;
  options.disableWAL = durability == Durability::flushed;
  options.sync = durability == Durability::synced;
  state.check(state.db->Write(options, &batch), "write");
  state.unflushed_bytes += bytes;
  state.has_unsynced = durability == Durability::logged;
}

void Database::sync() {
  if (state_->has_unsynced) state_->check(state_->db->SyncWAL(), "write");
  state_->has_unsynced = false;
}

bool Database::has_failed() const {
  std::uint64_t count = 0;
  return state_->db->GetIntProperty("rocksdb.background-errors", &count) && count > 0;
}

void Database::flush() {
  sync();
  state_->check(state_->db->Flush({}, state_->handles), "write");
  state_->unflushed_bytes = 0;
}

void Database::wait_for_merges() const {
  const auto is_running = [&] {
    std::uint64_t count = 0;
    return state_->db->GetIntProperty("rocksdb.num-running-compactions", &count) && count > 0;
  };
  // One that is due takes a moment to begin.
  for (int idle = 0; idle < 3; std::this_thread::sleep_for(std::chrono::microseconds(300)))
    idle = is_running() ? 0 : idle + 1;
}

void Database::stop_writing() noexcept {
  if (!state_->files.may_write) return;
  rocksdb::CancelAllBackgroundWork(state_->db.get(), /*wait=*/true);
  state_->files.may_write = false;
}

}  // namespace nearstone::storage
