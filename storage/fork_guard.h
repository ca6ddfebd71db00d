// Notices that the process is a child of fork(), in which inherited threads and locks are dead.
#pragma once

#include <memory>

namespace nearstone::storage {

class ForkGuard {
 public:
  ForkGuard();

  // Whether this object was made in an ancestor of this process.
  [[nodiscard]] bool inherited() const;
  // Throws Errc::forked if so.
  void check() const;

 private:
  unsigned forks_;
};

// Lets go of an object with a `guard`, without destroying it, if it is a parent process's.
template <class Owned>
void abandon_if_inherited(std::unique_ptr<Owned>& owner) {
  if (owner && owner->guard.inherited()) [[maybe_unused]]
    Owned* kept = owner.release();
}

}  // namespace nearstone::storage
