#include "storage/fork_guard.h"

#include <pthread.h>

#include "nearstone/error.h"

namespace nearstone::storage {
namespace {

// Changes only in a new child, which has one thread.
unsigned forks = 0;

}  // namespace

ForkGuard::ForkGuard() : forks_(forks) {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

bool ForkGuard::inherited() const { return forks_ != forks; }

void ForkGuard::check() const {
  if (inherited()) {
    throw Error(Errc::forked,
                "this handle was opened before the process was forked, and cannot be used in the "
                "child; open the index again here");
  }
}

}  // namespace nearstone::storage
