// The memory that reading long documents may take.
#include "input/reading_room.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace nearstone::cli {
namespace {

constexpr std::size_t mib = std::size_t{1} << 20;
constexpr std::size_t free_bytes = 8 * mib;  // Of the 32 MiB that the process has beyond --memory.
constexpr std::size_t least_for_library = 16 * mib;
constexpr std::size_t parts = 5;

}  // namespace

std::size_t reading_share(std::size_t memory) {
  return std::min(memory / parts, memory - std::min(memory, least_for_library));
}

std::size_t memory_leaving(std::size_t rest) {
  return rest <= least_for_library ? rest : (rest * parts + parts - 2) / (parts - 1);
}

ReadingRoom::ReadingRoom(std::size_t memory) : total_(free_bytes + reading_share(memory)) {}

std::size_t ReadingRoom::available(Use use) const {
  const std::size_t all = std::accumulate(claimed_.begin(), claimed_.end(), std::size_t{0});
  return total_ - all + claimed_[static_cast<std::size_t>(use)];
}

void ReadingRoom::claim(Use use, std::size_t bytes, const Place& place) {
  std::size_t& claimed = claimed_[static_cast<std::size_t>(use)];
  if (bytes <= claimed) return;
  if (bytes > available(use)) {
    const std::size_t share = total_ - free_bytes + bytes - available(use);
    const std::size_t least = std::max(share * parts, share + least_for_library);
    place.fail(fmt::format("this is too long to read within --memory; give at least {}MiB",
                           (least + mib - 1) / mib));
  }
  claimed = bytes;
}

}  // namespace nearstone::cli
