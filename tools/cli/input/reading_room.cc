// The memory that reading long documents and lines may take.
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

std::size_t ReadingRoom::unused() const {
  return total_ - std::accumulate(claimed_.begin(), claimed_.end(), loans_.given);
}

std::size_t ReadingRoom::available(Use use) const {
  return unused() + claimed_[static_cast<std::size_t>(use)];
}

void ReadingRoom::claim(Use use, std::size_t bytes, const Place& place) {
  std::size_t& claimed = claimed_[static_cast<std::size_t>(use)];
  if (bytes <= claimed) return;
  if (bytes > available(use)) {
    // With more memory, the loans would be larger too.
    const std::size_t share =
        total_ - free_bytes + bytes - available(use) + loans_.wanted - loans_.given;
    const std::size_t least = std::max(share * parts, share + least_for_library);
    place.fail(fmt::format("this is too long to read within --memory; give at least {}MiB",
                           (least + mib - 1) / mib));
  }
  claimed = bytes;
}

ReadingRoom::Loan ReadingRoom::lend(std::size_t wanted) {
  const Loan loan{wanted, std::min(wanted, unused() / 2)};
  loans_ = {loans_.wanted + loan.wanted, loans_.given + loan.given};
  return loan;
}

void ReadingRoom::take_back(Loan loan) {
  loans_ = {loans_.wanted - loan.wanted, loans_.given - loan.given};
}

}  // namespace nearstone::cli
