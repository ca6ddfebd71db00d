#include "storage/budget.h"

#include <fmt/core.h>
#include <unistd.h>

#include "nearstone/error.h"
#include "storage/keys.h"

namespace nearstone::storage {

void require_memory(std::size_t memory, std::size_t least, std::optional<std::uint64_t> for_row) {
  least = std::max(round_up(least, mib), 16 * mib);
  if (memory >= least) return;
  const std::string cause =
      fmt::format("a memory budget of {} bytes is too small{}; give at least {}MiB", memory,
                  for_row ? " for so long a document" : "", least / mib);
  throw for_row ? Error(Errc::memory_too_small, *for_row, cause)
                : Error(Errc::memory_too_small, cause);
}

Budget::Budget(std::size_t memory)
    : total_(std::min<std::size_t>(memory, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))),
      left_(total_) {}

}  // namespace nearstone::storage
