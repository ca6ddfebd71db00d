// Keeps the library's objects alive for the calls that use them, whenever Python closes them.
// The GIL guards every pointer here: each is copied and dropped only while it is held.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gil.h"
#include "nearstone/index.h"

namespace nearstone::python {

// The last owner destroys `value` without the GIL, since that may wait for the disk or for other
// threads, and only then lets go of `parent`.
template <class Value>
std::shared_ptr<Value> share(Value value, std::shared_ptr<void> parent) {
  return {new Value(std::move(value)), [kept = std::move(parent)](Value* unused) mutable {
            without_gil([&] { delete unused; });
            kept.reset();
          }};
}

// Above 0 in the Python code that a call runs: a callback, a generator or a signal handler.
inline thread_local int leases_of_this_thread = 0;

// One call's share in an object.
template <class Value>
class Lease {
 public:
  explicit Lease(std::shared_ptr<Value> value) : value_(std::move(value)) {
    ++leases_of_this_thread;
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { --leases_of_this_thread; }

  // Runs `work(value)` without the GIL.
  template <class Work>
  auto use(const Work& work) const {
    return without_gil([&] { return work(*value_); });
  }
  [[nodiscard]] const std::shared_ptr<Value>& shared() const { return value_; }

 private:
  std::shared_ptr<Value> value_;
};

class IndexLease : public Lease<Index> {
 public:
  IndexLease(std::shared_ptr<Index> index, bool refreshes)
      : Lease(std::move(index)), refreshes_(refreshes) {}

  // Never kept beyond a call: the first write, a compaction and a refresh can all change it.
  [[nodiscard]] Layout layout() const {
    return refreshes_ ? use(std::mem_fn(&Index::layout)) : shared()->layout();
  }

  [[nodiscard]] std::vector<AttributeInfo> attributes() const {
    return refreshes_ ? use(std::mem_fn(&Index::attributes)) : shared()->attributes();
  }

  // What `read(index)` returns, and the layout of the state that it saw.
  template <class Read>
  auto read_with_layout(const Read& read) const {
    return use([&](const Index& index) {
      while (true) {
        const Layout before = index.layout();
        auto answer = read(index);
        if (index.layout() == before) return std::pair(std::move(answer), before);
      }
    });
  }

 private:
  bool refreshes_;  // Any call may begin with a refresh, which is too slow to keep the GIL for.
};

// Empty once its object has been ended.
using Slot = std::shared_ptr<void>;

// A batch or an export. Python holds it between calls, yet closing the index ends it.
template <class Value>
class Dependent {
 public:
  Dependent(const char* name, std::shared_ptr<Slot> slot) : name_(name), slot_(std::move(slot)) {}

  [[nodiscard]] Lease<Value> lease() const {
    if (!*slot_) refuse(" ended when the index was closed; open the index again");
    if (slot_->use_count() > 1) refuse(" is in another call; make one call at a time");
    return Lease(std::static_pointer_cast<Value>(*slot_));
  }
  void end() { *slot_ = nullptr; }

 private:
  [[noreturn]] void refuse(const char* cause) const {
    throw Error(Errc::invalid_argument, std::string("the ") + name_ + cause);
  }

  const char* name_;
  std::shared_ptr<Slot> slot_;
};

}  // namespace nearstone::python
