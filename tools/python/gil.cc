// Runs library calls without the GIL, and lets them call back into Python.
#include "gil.h"

#include <nanobind/stl/string_view.h>
#include <unistd.h>

#include <chrono>

namespace nearstone::python {
namespace {

using Clock = std::chrono::steady_clock;

// Taking the GIL can mean waiting for another thread, so it is not taken for every report.
constexpr auto signal_check_interval = std::chrono::milliseconds(50);

}  // namespace

void take_gil(PyThreadState* thread) noexcept {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // At exit, Python ends a daemon thread by unwinding it, which would abort the process on
    // meeting C++ frames. The thread waits for the process to end instead.
    while (true) pause();
  }
}

ProgressCallback watch(nb::handle progress) {
  // Neither closure outgrows std::function's own storage, so a single search allocates nothing.
  if (progress.is_none()) {
    // The clock starts at the first report, which a quick search never makes.
    return [checked = Clock::time_point()](const Progress& /*state*/) mutable {
      const auto now = Clock::now();
      if (checked == Clock::time_point()) checked = now;
      if (now - checked < signal_check_interval) return true;
      checked = now;
      return with_gil([] { return true; });
    };
  }
  return [callback = progress.ptr()](const Progress& state) {
    return with_gil([&] {
      return nb::handle(callback)(state.stage, state.done, state.total).ptr() != Py_False;
    });
  };
}

TextFile::TextFile(nb::handle file) : file_(file) {
  stream_.exceptions(std::ios::badbit);  // Else the stream would swallow Python's exceptions.
}

int TextFile::overflow(int character) {
  pending_.push_back(static_cast<char>(character));
  // Whole lines only, so that no UTF-8 character is cut in two.
  if (character == '\n' && pending_.size() >= 1 << 16) sync();
  return character;
}

int TextFile::sync() {
  with_gil([&] {
    const nb::bytes text(pending_.data(), pending_.size());
    file_.attr("write")(text.attr("decode")("utf-8", "backslashreplace"));
  });
  pending_.clear();
  return 0;
}

}  // namespace nearstone::python
