// Notices that the process is a child of fork(), in which inherited threads and locks are dead.
#pragma once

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

}  // namespace nearstone::storage
