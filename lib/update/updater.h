// Commits one version after another to one generation.
#pragma once

#include <functional>
#include <memory>

#include "lib/update/edit.h"
#include "lib/write/input.h"

namespace nearstone::update {

// Shares out the memory of one who writes.
struct Allowance {
  explicit Allowance(std::size_t memory);

  std::size_t commit;  // The changed bytes of one, of which there are several copies.
  std::size_t log;
  std::size_t index_cache;
  std::size_t engine;
};

using Publish = std::function<void(const std::shared_ptr<query::Engine>&)>;

// One thread at a time.
class Updater {
 public:
  // `publish` gets this and each later version.
  Updater(const std::filesystem::path& generation, const OpenOptions& options,
          std::shared_ptr<storage::Counters> counters, storage::Durability durability,
          Publish publish);
  Updater(const Updater&) = delete;
  Updater& operator=(const Updater&) = delete;
  ~Updater() { database_.stop_writing(); }

  [[nodiscard]] query::Engine& engine() const { return *engine_; }
  [[nodiscard]] storage::Database& database() { return database_; }
  [[nodiscard]] const Allowance& allowance() const { return allowance_; }

  // Commits the changes together and adds them to `summary`. False, with nothing done, if they are
  // too many for that; one change never is. They come from `input`.
  bool apply(std::span<const write::Change> changes, const write::Input& input,
             WriteSummary& summary);
  // The upkeep that the commits so far call for, in commits of its own.
  void tidy();
  [[nodiscard]] bool needs_calibration() const;
  // Keeps the queries for later calibrations.
  void calibrate(storage::Bytes queries, const ProgressCallback& progress, bool is_upkeep);

  // Empties the caches, and makes do with this much for searching. 0 stands for the usual.
  void set_engine_memory(std::size_t memory);

 private:
  void commit(Edit& edit, storage::Calibration calibration, bool is_upkeep);

  Allowance allowance_;
  storage::Durability durability_;
  Publish publish_;
  storage::Database database_;
  query::Means means_;
  std::shared_ptr<query::Engine> engine_;
  Chores chores_;
};

}  // namespace nearstone::update
