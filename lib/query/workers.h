// Spreads numbered tasks over threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "nearstone/options.h"

namespace nearstone::query {

// Calls `callback` if there is one, and throws Errc::cancelled if it returns false.
void report(const ProgressCallback& callback, const Progress& progress);

class Workers {
 public:
  // `worker` is below count(), and no two tasks with the same one run at once.
  using Task = std::function<void(std::size_t task, std::size_t worker)>;
  using RangeTask = std::function<void(std::size_t first, std::size_t end, std::size_t worker)>;

  // 0, or more than the usable cores, stands for all of those.
  explicit Workers(std::size_t threads);

  [[nodiscard]] std::size_t count() const { return count_; }

  // The calling thread takes part, and calls `between` before each of its tasks with the number of
  // tasks begun. After an exception no task is begun, and it comes out of this call.
  void run(std::size_t tasks, const Task& task,
           const std::function<void(std::size_t)>& between = {}) const;

  // The same for tasks of up to `size` consecutive numbers below `count`. `between` gets the first.
  void run_ranges(std::size_t count, std::size_t size, const RangeTask& task,
                  const std::function<void(std::size_t)>& between = {}) const;

 private:
  std::size_t count_;
};

}  // namespace nearstone::query
