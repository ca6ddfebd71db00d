// Shows the progress of a long call on a terminal.
#include "output/progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "interrupt.h"
#include "output/streams.h"

namespace nearstone::cli {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";
constexpr std::chrono::milliseconds redraw_interval(100);

std::string describe(const Progress& progress) {
  if (progress.total == 0) {
    return progress.done == 0 ? std::string(progress.stage)
                              : fmt::format("{:<12} {}", progress.stage, progress.done);
  }
  constexpr std::size_t bar_width = 30;
  const std::uint64_t percent = 100 * std::min(progress.done, progress.total) / progress.total;
  return fmt::format("{:<12} {:>3}% [{:<{}}]", progress.stage, percent,
                     std::string(percent * bar_width / 100, '#'), bar_width);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) == 1) {}

void ProgressBar::show(const Progress& progress) {
  if (!enabled_) return;
  const auto now = std::chrono::steady_clock::now();
  if (progress.stage == stage_ && now - drawn_at_ < redraw_interval) return;
  stage_ = progress.stage;
  drawn_at_ = now;
  // A line that wraps could not be drawn over.
  write_diagnostic(std::string(clear_line) + describe(progress).substr(0, terminal_width() - 1));
}

ProgressCallback ProgressBar::callback() {
  return [this](const Progress& progress) {
    show(progress);
    return !interrupted();
  };
}

void ProgressBar::erase() {
  if (!stage_.empty()) write_diagnostic(clear_line);
  stage_.clear();
}

}  // namespace nearstone::cli
