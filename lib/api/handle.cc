#include "lib/api/handle.h"

#include <fmt/core.h>

#include "lib/write/settings.h"
#include "storage/journal.h"

namespace nearstone {
namespace {

// The allowance beyond the budget pays for so much of a writer's log, which a reader keeps in
// memory.
constexpr std::uint64_t free_log_bytes = 8 * storage::mib;

// The allowance also pays for up to 1 MiB of RocksDB's indexes of the attributes, so that under a
// tight budget those take no pages from the searches that do not use them.
std::size_t charged_part(std::size_t index_cache, const storage::Meta& meta) {
  if (meta.schema->fields.empty()) return index_cache;
  std::uint64_t searched = 0;
  for (const storage::Column column : storage::paged_columns)
    searched += column == storage::Column::postings ? 0 : meta.size(column).bytes;
  return std::clamp(storage::index_cache_bytes(searched), index_cache - storage::mib, index_cache);
}

}  // namespace

Index::Impl::Version Index::Impl::Latest::get() {
  const std::lock_guard lock(mutex);
  return version;
}

// The old version is let go outside the lock, since that may close a database.
void Index::Impl::Latest::set(Version next) {
  const std::lock_guard lock(mutex);
  version.swap(next);
}

Index::Impl::Impl(const std::filesystem::path& folder, const Settings* settings,
                  const OpenOptions& wanted)
    : options(wanted), folder_(folder) {
  storage::require_memory(options.memory, 0);
  if (settings != nullptr) write::check_settings(*settings, options.memory);
  if (settings != nullptr || options.writable) {
    writer_ = std::make_shared<update::Writer>(
        folder, settings, options, counters,
        [latest = latest_](const Version& version) { latest->set(version); });
    return;
  }
  open_latest();
  // The working directory may change before a refresh.
  std::error_code ignored;
  folder_ = std::filesystem::absolute(folder, ignored);
}

bool Index::Impl::open_latest() {
  refreshed_ = Clock::now();
  const Version earlier = latest_->get();
  const storage::Listing listing(storage::current_generation(folder_));
  if (earlier && listing == earlier->database().listing()) return false;

  const std::size_t index_cache =
      std::min(storage::index_cache_bytes(listing.bytes), options.memory / 4);
  const storage::Database database =
      storage::open_current(folder_, {.cache_bytes = index_cache, .direct_io = options.direct_io});
  storage::Meta meta = storage::read_meta(database);
  storage::require_memory(options.memory, query::Shares::least_memory(meta) * 4 / 3);
  const bool is_later =
      earlier && earlier->database().listing().origin == database.listing().origin;
  const bool has_changed = !is_later || meta.version != earlier->meta().version;
  const std::uint64_t log = 2 * database.listing().log_bytes;
  const query::Means means{options.memory - charged_part(index_cache, meta) -
                               std::min(log - std::min(log, free_log_bytes), options.memory / 4),
                           options.threads, is_later || options.refresh_interval, counters};

  Version next;
  if (earlier) {
    const auto changes = is_later ? read_journal(database, earlier->meta(), meta) : std::nullopt;
    next = std::make_shared<query::Engine>(*earlier, database, std::move(meta),
                                           storage::read_calibration(database), changes, means);
  } else {
    next = std::make_shared<query::Engine>(database, std::move(meta),
                                           storage::read_calibration(database), means);
  }
  latest_->set(next);
  if (!earlier || &earlier->resources() != &next->resources())
    options.preload ? next->store().preload() : next->store().load_root();
  return has_changed;
}

bool Index::Impl::refresh() {
  guard.check();
  if (writer_) return false;
  const std::lock_guard lock(refreshing_);
  return open_latest();
}

Index::Impl::Version Index::Impl::version() {
  guard.check();
  if (options.refresh_interval && !writer_ &&
      Clock::now() - refreshed_.load() >= *options.refresh_interval) {
    const std::lock_guard lock(refreshing_);
    if (Clock::now() - refreshed_.load() >= *options.refresh_interval) open_latest();
  }
  return latest_->get();
}

const std::shared_ptr<update::Writer>& Index::Impl::writer() const {
  guard.check();
  if (writer_) return writer_;
  throw Error(
      Errc::read_only,
      fmt::format("this handle on {} only reads; open the index as writable", folder_.string()));
}

}  // namespace nearstone
