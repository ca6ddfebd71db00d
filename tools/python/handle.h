// An open index as Python holds it: the native base of nearstone.Index.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "lease.h"
#include "nearstone/index.h"

namespace nearstone::python {

// The GIL guards all its members.
class Handle {
 public:
  // With `lock_later`, it only reads until its first write, which takes the writer's lock.
  Handle(const std::filesystem::path& folder, const OpenOptions& options, bool lock_later);
  // Creates the index.
  Handle(const std::filesystem::path& folder, const Settings& settings, const OpenOptions& options);

  // Ends batches and exports. Calls that are under way keep the index open, and the last of them
  // closes it. A writer waits for that, so that its lock is free on return.
  void close();

  [[nodiscard]] IndexLease lease() const;
  [[nodiscard]] IndexLease lease_to_write();
  template <class Work>
  auto use(const Work& work) const {
    return lease().use(work);
  }

  // Ties `value`, which came from `index`, to this handle.
  template <class Value>
  Dependent<Value> adopt(const char* name, Value value, const IndexLease& index) {
    return {name, slot_for(share(std::move(value), index.shared()))};
  }

  [[nodiscard]] bool has_yet_to_lock() const { return folder_to_lock_.has_value(); }
  [[nodiscard]] Stats stats() const;

 private:
  template <class Open>
  std::shared_ptr<Index> open_as_writer(const Open& open);
  void take_lock();
  void require_open() const;
  std::shared_ptr<Slot> slot_for(Slot value);

  OpenOptions options_;
  // Until the first write. Absolute, since the working directory may change.
  std::optional<std::filesystem::path> folder_to_lock_;
  pid_t process_ = getpid();
  std::shared_ptr<Index> index_;
  // Lives from before the writer's lock is taken until after it is released.
  std::weak_ptr<void> claim_;
  std::vector<std::weak_ptr<Slot>> dependents_;
  Stats before_lock_;
};

void bind_handle(nb::module_& module);

}  // namespace nearstone::python
