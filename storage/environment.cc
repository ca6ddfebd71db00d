#include "storage/environment.h"

#include <rocksdb/env.h>

#include <future>
#include <list>
#include <mutex>

#include "storage/write_guard.h"

namespace nearstone::storage {
namespace {

class Environment : public rocksdb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;

  void Schedule(void (*work)(void*), void* argument, Priority /*priority*/, void* /*tag*/,
                void (* /*unschedule*/)(void*)) override {
    const std::lock_guard lock(mutex_);
    jobs_.remove_if([](const std::future<void>& job) {
      return job.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    jobs_.push_back(std::async(std::launch::async, work, argument));
  }
  int UnSchedule(void* /*tag*/, Priority /*priority*/) override { return 0; }
  int GetBackgroundThreads(Priority priority) override { return priority == BOTTOM ? 0 : 1; }
  void IncBackgroundThreadsIfNeeded(int /*count*/, Priority /*priority*/) override {}

 private:
  std::mutex mutex_;
  std::list<std::future<void>> jobs_;
};

}  // namespace

std::unique_ptr<rocksdb::Env> make_environment(bool use_io_uring, FileState& state) {
  return std::make_unique<Environment>(rocksdb::NewCompositeEnv(
      guard_writes(make_parallel_file_system(use_io_uring, state.failed_read), state.may_write)));
}

}  // namespace nearstone::storage
