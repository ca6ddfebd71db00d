// An open index as Python holds it: the native base of nearstone.Index.
#include "handle.h"

#include <nanobind/stl/filesystem.h>

#include <chrono>
#include <thread>

#include "inspecting.h"
#include "joining.h"
#include "maintaining.h"
#include "searching.h"
#include "writing.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;

// `is_over` runs with the GIL, and Ctrl-C ends the wait.
template <class Condition>
void wait_until(const Condition& is_over) {
  while (!is_over()) {
    without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

}  // namespace

template <class Open>
std::shared_ptr<Index> Handle::open_as_writer(const Open& open) {
  const auto claim = std::make_shared<bool>();
  claim_ = claim;
  OpenOptions options = options_;
  options.writable = true;
  return share(without_gil([&] { return open(options); }), claim);
}

Handle::Handle(const std::filesystem::path& folder, const OpenOptions& options, bool lock_later)
    : options_(options) {
  const auto open = [&](const OpenOptions& chosen) { return Index::open(folder, chosen); };
  index_ = options.writable ? open_as_writer(open)
                            : share(without_gil([&] { return open(options); }), nullptr);
  if (lock_later) folder_to_lock_ = std::filesystem::absolute(folder);
}

Handle::Handle(const std::filesystem::path& folder, const Settings& settings,
               const OpenOptions& options)
    : options_(options) {
  index_ = open_as_writer(
      [&](const OpenOptions& chosen) { return Index::create(folder, settings, chosen); });
}

void Handle::close() {
  std::shared_ptr<Index> closing = std::move(index_);
  for (const auto& dependent : std::exchange(dependents_, {})) {
    if (const auto slot = dependent.lock()) *slot = nullptr;
  }
  closing.reset();
  // A call cannot wait for itself, and other threads never return after fork() or at exit.
  if (leases_of_this_thread > 0 || getpid() != process_ || !Py_IsInitialized()) return;
  wait_until([&] { return claim_.expired(); });
}

void Handle::require_open() const {
  if (!index_) throw Error(Errc::invalid_argument, "the index is closed; open it again");
}

IndexLease Handle::lease() const {
  require_open();
  return {index_, options_.refresh_interval.has_value()};
}

IndexLease Handle::lease_to_write() {
  if (folder_to_lock_) take_lock();
  return lease();
}

void Handle::take_lock() {
  const Stats so_far = stats();
  static_cast<void>(lease().layout());  // It refuses a forked child.
  // Another thread may be at it already.
  wait_until([&] { return !folder_to_lock_ || claim_.expired(); });
  if (!folder_to_lock_) return;
  require_open();
  std::shared_ptr<Index> writer = open_as_writer(
      [&](const OpenOptions& chosen) { return Index::open(*folder_to_lock_, chosen); });
  require_open();  // Again, since the GIL was released.
  folder_to_lock_.reset();
  before_lock_ = so_far;
  index_.swap(writer);
}

Stats Handle::stats() const {
  const Stats earlier = before_lock_;
  const Stats later = use(std::mem_fn(&Index::stats));
  return {earlier.queries + later.queries, earlier.pages_read + later.pages_read,
          earlier.bytes_read + later.bytes_read, earlier.distances + later.distances};
}

std::shared_ptr<Slot> Handle::slot_for(Slot value) {
  require_open();  // Another thread may have closed the index while the value was being made.
  std::erase_if(dependents_, [](const auto& dependent) { return dependent.expired(); });
  auto slot = std::make_shared<Slot>(std::move(value));
  dependents_.push_back(slot);
  return slot;
}

void bind_handle(nb::module_& module) {
  nb::class_<Handle> type(module, "Handle");
  type.def(nb::init<const std::filesystem::path&, const OpenOptions&, bool>(), "folder"_a,
           "options"_a, "lock_later"_a)
      .def(nb::init<const std::filesystem::path&, const Settings&, const OpenOptions&>())
      .def("close", &Handle::close,
           "Calls that are under way finish, and later ones raise. Discards an unfinished batch.")
      .def(
          "refresh", [](const Handle& handle) { return handle.use(std::mem_fn(&Index::refresh)); },
          "Moves on to the latest committed state, and returns whether that is another.");
  bind_searching(type);
  bind_joining(module, type);
  bind_inspecting(module, type);
  bind_writing(module, type);
  bind_maintaining(module, type);
}

}  // namespace nearstone::python
