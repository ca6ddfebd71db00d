#include "lib/update/writer.h"

#include "lib/maintain/rebuild.h"
#include "lib/query/calibration.h"
#include "lib/refuse.h"
#include "lib/update/retraining.h"
#include "lib/write/build.h"
#include "lib/write/settings.h"

namespace nearstone::update {
namespace {

using storage::Durability;
using storage::NewGeneration;
using storage::WriterLock;

bool is_of_the_disk(const Error& error) {
  return error.code() == Errc::io || error.code() == Errc::disk_full ||
         error.code() == Errc::corrupt;
}

// A load needs its least, which the allowance beyond the budget pays for if need be.
BuildOptions to_build(const storage::Meta& meta, const OpenOptions& options,
                      const ProgressCallback& progress) {
  return {std::max({options.memory, write::Plan::least_memory(meta.padded_dimensions),
                    16 * storage::mib}),
          options.threads, options.direct_io, false, progress};
}

}  // namespace

Writer::Turn::Turn(std::shared_ptr<Writer> writer, const ProgressCallback& progress)
    : writer_(std::move(writer)) {
  std::unique_lock lock(writer_->mutex_);
  if (writer_->owner_ == std::this_thread::get_id())
    refuse("this thread has begun a write that has not ended; commit or discard that batch first");
  while (!writer_->released_.wait_for(lock, std::chrono::milliseconds(50),
                                      [&] { return !writer_->owner_; })) {
    lock.unlock();
    query::report(progress, {"waiting for another write"});
    lock.lock();
  }
  writer_->owner_ = std::this_thread::get_id();
}

Writer::Turn::~Turn() {
  const std::lock_guard lock(writer_->mutex_);
  writer_->owner_.reset();
  writer_->released_.notify_one();
}

Writer::Writer(const std::filesystem::path& folder, const Settings* settings,
               const OpenOptions& options, std::shared_ptr<storage::Counters> counters,
               Publish publish)
    : options_(options),
      counters_(std::move(counters)),
      publish_(std::move(publish)),
      lock_(folder, settings != nullptr ? WriterLock::Mode::create : WriterLock::Mode::amend) {
  if (settings != nullptr) {
    NewGeneration first(lock_);
    const BuildOptions resources{options.memory, options.threads, options.direct_io};
    write::Input none(*settings, write::room_to_build(first.path(), resources));
    write::build(first.path(), none, {}, resources);
    first.publish();
  }
  const storage::Meta& meta = updater().engine().meta();
  write::check_settings(write::settings_of(meta), options.memory);
  storage::require_memory(options.memory, query::Shares::least_memory(meta) * 4 / 3);
}

Writer::~Writer() {
  if (!updater_) return;
  try {
    updater_->database().flush();
    updater_->database().wait_for_merges();
  } catch (const Error&) {
    // The log has all, for the next to open the index.
  }
}

Updater& Writer::updater() {
  if (updater_ && !updater_->database().has_failed()) return *updater_;
  updater_.reset();
  if (const auto old = published_.lock()) old->resources().caches.close();
  updater_.emplace(lock_.current(), options_, counters_,
                   options_.sync ? Durability::synced : Durability::logged,
                   [this](const std::shared_ptr<query::Engine>& engine) {
                     published_ = engine;
                     publish_(engine);
                   });
  if (options_.preload) updater_->engine().store().preload();
  return *updater_;
}

template <class Work>
auto Writer::guarded(Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (is_of_the_disk(error)) updater_.reset();
    throw;
  } catch (const std::bad_alloc&) {
    updater_.reset();
    throw;
  }
}

write::Input Writer::begin() {
  Updater& current = updater();
  const storage::Meta& meta = current.engine().meta();
  return {
      write::settings_of(meta),
      {current.database().path(), options_.memory, current.allowance().commit, options_.threads},
      meta};
}

void Writer::sync() {
  guarded([&] { updater().database().sync(); });
}

WriteSummary Writer::commit(write::Input& input, const ProgressCallback& progress) {
  const WriteSummary summary = guarded([&] {
    const storage::Meta& meta = updater().engine().meta();
    const bool is_first = meta.trained_count == 0 && input.rows() > 0;
    if (is_first || (is_worth_loading(meta, input.changes()) && has_room_to_load()))
      return load(&input, progress);
    const std::optional<WriteSummary> at_once = commit_at_once(input);
    return at_once ? *at_once : commit_in_pieces(input, progress);
  });
  try {
    guarded([&] { keep_up(progress); });
  } catch (const Error&) {
    // The batch is committed, and the index is right without its upkeep.
    if (const auto engine = published_.lock())
      changes_for_retry_ = engine->meta().changes_since_training + engine->meta().count / 8;
  }
  return summary;
}

std::optional<WriteSummary> Writer::commit_at_once(write::Input& input) {
  const std::size_t most = updater_->allowance().commit;
  if (input.bytes() > most / 4 * 3 && input.changes() > 1) return std::nullopt;
  std::optional<WriteSummary> summary(std::in_place);
  input.for_each_piece(updater_->engine().meta(), input.bytes(),
                       [&](std::span<const write::Change> all) {
                         if (!updater_->apply(all, input, *summary)) summary.reset();
                       });
  return summary;
}

void Writer::replace_generation(
    const std::function<void(const NewGeneration&, const OpenOptions&)>& fill) {
  const std::size_t memory = storage::Budget(options_.memory).total();
  const Allowance& allowance = updater_->allowance();
  const storage::Meta& meta = updater_->engine().meta();
  const auto spare = [&] {
    return allowance.engine + 2 * allowance.commit - updater_->engine().resources().reserved();
  };
  if (spare() < memory / 2)
    updater_->set_engine_memory(std::max(memory / 5, query::Shares::least_memory(meta)));
  OpenOptions spared = options_;
  spared.memory = std::max(spare(), memory / 2);
  try {
    NewGeneration next(lock_);
    fill(next, spared);
    updater_.reset();
    next.publish();
  } catch (...) {
    if (updater_) updater_->set_engine_memory(0);
    throw;
  }
  changes_for_retry_ = 0;
  updater();
}

bool Writer::has_room_to_load() {
  return storage::free_disk_space(lock_.folder()) >=
         maintain::disk_to_rebuild(updater_->database(), updater_->engine().meta(),
                                   options_.memory / 2);
}

WriteSummary Writer::load(write::Input* input, const ProgressCallback& progress) {
  WriteSummary summary;
  replace_generation([&](const NewGeneration& next, const OpenOptions& spared) {
    const query::Engine& engine = updater_->engine();
    const BuildOptions resources = to_build(engine.meta(), spared, progress);
    write::Input::Room room = write::room_to_build(next.path(), resources);
    room.memory = options_.memory;
    write::Input none(write::settings_of(engine.meta()), room, engine.meta());
    summary = maintain::rebuild(engine.database(), engine.meta(), input != nullptr ? *input : none,
                                next.path(), resources);
  });
  return summary;
}

WriteSummary Writer::commit_in_pieces(write::Input& input, const ProgressCallback& progress) {
  WriteSummary summary;
  replace_generation([&](const NewGeneration& next, const OpenOptions& spared) {
    updater_->database().flush();
    updater_.reset();
    next.copy_current();
    Updater copy(next.path(), spared, counters_, Durability::flushed,
                 [](const auto& /*engine*/) {});
    const storage::Meta shape = copy.engine().meta();
    std::uint64_t done = 0;
    std::size_t size = 1024;
    input.for_each_piece(shape, copy.allowance().commit / 2,
                         [&](std::span<const write::Change> rest) {
                           while (!rest.empty()) {
                             query::report(progress, {"writing", done, input.changes()});
                             const auto piece = rest.first(std::min(size, rest.size()));
                             if (!copy.apply(piece, input, summary)) {
                               size = piece.size() / 2;
                               continue;
                             }
                             copy.tidy();
                             done += piece.size();
                             rest = rest.subspan(piece.size());
                             if (piece.size() == size) size += size / 16 + 1;
                           }
                         });
    if (copy.needs_calibration())
      copy.calibrate(storage::read_queries(copy.database()), progress, true);
    copy.database().flush();
  });
  return summary;
}

void Writer::keep_up(const ProgressCallback& progress) {
  updater_->tidy();
  const storage::Meta& meta = updater_->engine().meta();
  if (meta.changes_since_training < changes_for_retry_) return;
  const bool needs_calibration = updater_->needs_calibration();
  if ((needs_training(meta) || (needs_calibration && has_left_its_space(updater_->engine()))) &&
      has_room_to_load()) {
    load(nullptr, progress);
  } else if (needs_calibration) {
    updater_->calibrate(storage::read_queries(updater_->database()), progress, true);
  }
}

CompactSummary Writer::compact(const CompactOptions& options) {
  CompactSummary summary;
  guarded([&] {
    updater().database().flush();
    replace_generation([&](const NewGeneration& next, const OpenOptions& spared) {
      const BuildOptions resources = to_build(updater_->engine().meta(), spared, options.progress);
      updater_.reset();
      summary = maintain::compact(lock_, next, options, resources);
    });
  });
  return summary;
}

void Writer::calibrate(std::optional<Matrix> queries, const ProgressCallback& progress) {
  guarded([&] {
    const storage::Meta& meta = updater().engine().meta();
    updater_->calibrate(queries ? query::choose_queries(meta, *queries) : "", progress, false);
  });
}

}  // namespace nearstone::update
