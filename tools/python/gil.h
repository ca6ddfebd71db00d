// Runs library calls without the GIL, and lets them call back into Python.
#pragma once

#include <nanobind/nanobind.h>

#include <ostream>
#include <streambuf>
#include <string>

#include "nearstone/options.h"

namespace nearstone::python {

namespace nb = nanobind;

void take_gil(PyThreadState* thread) noexcept;

template <class Work>
auto without_gil(const Work& work) {
  struct Released {
    PyThreadState* thread = PyEval_SaveThread();
    ~Released() { take_gil(thread); }
  } const released;
  return work();
}

// For callbacks, which the library makes on the thread that released the GIL.
template <class Work>
auto with_gil(const Work& work) {
  struct Held {
    Held() { take_gil(PyGILState_GetThisThreadState()); }
    ~Held() { PyEval_SaveThread(); }
  } const held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return work();
}

// Lets Ctrl-C interrupt a long call, and reports to `progress` unless that is None.
// `progress` is borrowed, so it must outlive the call.
ProgressCallback watch(nb::handle progress);

// A Python text file, for code that runs without the GIL. Flush its stream when done.
class TextFile : private std::streambuf {
 public:
  explicit TextFile(nb::handle file);

  std::ostream& stream() { return stream_; }

 private:
  int overflow(int character) override;
  int sync() override;

  nb::handle file_;
  std::string pending_;
  std::ostream stream_{this};
};

}  // namespace nearstone::python
