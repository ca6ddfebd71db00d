// Stands in for oneTBB's header under ThreadSanitizer, which cannot see how the system's oneTBB
// orders its tasks. Suppressing those reports would silence all code that runs in a task.
#pragma once

#include <thread>
#include <utility>
#include <vector>

namespace tbb {

class task_group {
 public:
  template <class Task>
  void run(Task&& task) {
    threads_.emplace_back(std::forward<Task>(task));
  }
  void wait() { threads_.clear(); }

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace tbb
