#include "lib/query/workers.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "storage/fork_guard.h"

namespace nearstone::query {

void report(const ProgressCallback& callback, const Progress& progress) {
  if (callback && !callback(progress)) throw Error(Errc::cancelled, "the operation was cancelled");
}

Workers::Workers(std::size_t threads) : count_(threads) {
  // A forked child has none of the pool's threads, and may have inherited one of its locks.
  static const storage::ForkGuard first_use;
  if (first_use.inherited()) count_ = 1;
  if (count_ == 1) return;
  const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
  count_ = count_ == 0 ? cores : std::min(count_, cores);
}

void Workers::run(std::size_t tasks, const Task& task,
                  const std::function<void(std::size_t)>& between) const {
  std::atomic<std::size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  const auto work = [&](std::size_t worker) {
    try {
      for (std::size_t number = next++; number < tasks && !failed; number = next++) {
        if (worker == 0 && between) between(number);
        task(number, worker);
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  const std::size_t threads = std::min(count_, tasks);
  if (threads <= 1) {
    work(0);
  } else {
    tbb::task_group helpers;
    for (std::size_t worker = 1; worker < threads; ++worker)
      helpers.run([&, worker] { work(worker); });
    work(0);
    helpers.wait();
  }
  if (failure) std::rethrow_exception(failure);
}

void Workers::run_ranges(std::size_t count, std::size_t size, const RangeTask& task,
                         const std::function<void(std::size_t)>& between) const {
  run((count + size - 1) / size,
      [&](std::size_t number, std::size_t worker) {
        task(number * size, std::min(count, (number + 1) * size), worker);
      },
      [&](std::size_t number) {
        if (between) between(number * size);
      });
}

}  // namespace nearstone::query
