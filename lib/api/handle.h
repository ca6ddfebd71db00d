// What stands behind an Index: the version that its calls see, and the writer if it has one.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>

#include "lib/update/writer.h"
#include "nearstone/index.h"
#include "storage/fork_guard.h"

namespace nearstone {

class Index::Impl {
 public:
  using Version = std::shared_ptr<query::Engine>;

  // With settings, it creates the index.
  Impl(const std::filesystem::path& folder, const Settings* settings, const OpenOptions& wanted);

  // For one call, which holds it to its end.
  Version version();
  bool refresh();
  // Throws unless the handle is writable.
  [[nodiscard]] const std::shared_ptr<update::Writer>& writer() const;

  const storage::ForkGuard guard;
  const OpenOptions options;
  const std::shared_ptr<storage::Counters> counters = std::make_shared<storage::Counters>();

 private:
  using Clock = std::chrono::steady_clock;

  // A batch may outlive its handle, and then publishes to nobody.
  struct Latest {
    Version get();
    void set(Version next);

    std::mutex mutex;
    Version version;
  };

  bool open_latest();

  std::filesystem::path folder_;
  std::shared_ptr<Latest> latest_ = std::make_shared<Latest>();
  std::shared_ptr<update::Writer> writer_;
  std::mutex refreshing_;
  std::atomic<Clock::time_point> refreshed_;
};

}  // namespace nearstone
