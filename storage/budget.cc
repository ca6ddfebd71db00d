#include "storage/budget.h"

#include <fmt/core.h>
#include <unistd.h>

#include "nearstone/error.h"
#include "storage/keys.h"

namespace nearstone::storage {

void require_memory(std::size_t memory, std::size_t least) {
  least = std::max(round_up(least, mib), 16 * mib);
  if (memory < least) {
    throw Error(Errc::memory_too_small,
                fmt::format("a memory budget of {} bytes is too small; give at least {}MiB", memory,
                            least / mib));
  }
}

Budget::Budget(std::size_t memory)
    : total_(std::min<std::size_t>(memory, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))),
      left_(total_) {}

}  // namespace nearstone::storage
