// The one writer of an index folder. It chooses how a batch is committed, keeps the index in shape,
// and recovers from failures of the disk.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "lib/update/updater.h"
#include "nearstone/maintenance.h"
#include "storage/folder.h"

namespace nearstone::update {

class Writer {
 public:
  // While one exists, no other thread writes. It may end on another thread than it began on.
  class Turn {
   public:
    Turn(std::shared_ptr<Writer> writer, const ProgressCallback& progress);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    Writer* operator->() const { return writer_.get(); }

   private:
    std::shared_ptr<Writer> writer_;
  };

  // With settings, it creates the index. `publish` gets each version, from the first on.
  Writer(const std::filesystem::path& folder, const Settings* settings, const OpenOptions& options,
         std::shared_ptr<storage::Counters> counters, Publish publish);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // These need a Turn.
  write::Input begin();
  query::Engine& engine() { return updater().engine(); }
  WriteSummary commit(write::Input& input, const ProgressCallback& progress);
  void sync();
  CompactSummary compact(const CompactOptions& options);
  void calibrate(std::optional<Matrix> queries, const ProgressCallback& progress);

 private:
  // Opens the current generation, unless that is open and sound.
  Updater& updater();
  // After a failure of the disk, the next write opens the database again.
  template <class Work>
  auto guarded(Work work);
  // Has `fill` write a generation with the memory that searches can spare, and switches to that.
  void replace_generation(
      const std::function<void(const storage::NewGeneration&, const OpenOptions&)>& fill);

  bool has_room_to_load();
  // With or without changes.
  WriteSummary load(write::Input* input, const ProgressCallback& progress);
  std::optional<WriteSummary> commit_at_once(write::Input& input);
  WriteSummary commit_in_pieces(write::Input& input, const ProgressCallback& progress);
  void keep_up(const ProgressCallback& progress);

  OpenOptions options_;
  std::shared_ptr<storage::Counters> counters_;
  Publish publish_;
  storage::WriterLock lock_;
  std::optional<Updater> updater_;
  std::weak_ptr<query::Engine> published_;
  // Upkeep that has failed is not tried again before the index has had so many changes.
  std::uint64_t changes_for_retry_ = 0;

  std::mutex mutex_;
  std::condition_variable released_;
  std::optional<std::thread::id> owner_;
};

}  // namespace nearstone::update
