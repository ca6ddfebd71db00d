// Shows the progress of a long call on a terminal.
#pragma once

#include <chrono>
#include <string>

#include "nearstone/options.h"

namespace nearstone::cli {

class ProgressBar {
 public:
  // Draws nothing if it is not `wanted`, or if standard error is no terminal.
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(const Progress& progress);
  // Shows progress, and cancels the call once a signal has come. Refers to this bar.
  [[nodiscard]] ProgressCallback callback();
  // Frees the line for other output.
  void erase();

 private:
  bool enabled_;
  std::string stage_;  // Empty unless a bar is on the screen.
  std::chrono::steady_clock::time_point drawn_at_;
};

}  // namespace nearstone::cli
