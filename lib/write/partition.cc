#include "lib/write/partition.h"

#include <algorithm>

#include "storage/budget.h"

namespace nearstone::write {
namespace {

using storage::Record;
using storage::Spool;

// After this many splits that left nearly all in one part, its records count as equal.
constexpr int max_stalls = 3;
constexpr std::size_t sample_per_part = 192;

}  // namespace

void Partition::run(Spool records, int stalls) const {
  const std::uint64_t count = records.count();
  if (count == 0) return;
  if (records.bytes() + method.memory_for(count) <= memory || count == 1) {
    std::vector<Record> loaded = records.load();
    return method.finish(loaded);
  }
  if (records.bytes() > memory / 2) records.spill();  // Splitting takes the other half.
  std::vector<Spool> parts = split(records, stalls < max_stalls);
  records = Spool(folder, 0);  // Gives back its disk space.
  std::erase_if(parts, [](const Spool& part) { return part.count() == 0; });
  for (Spool& part : parts) {
    const bool stalled = part.count() > count / 10 * 9;
    run(std::move(part), stalls + (stalled ? 1 : 0));
  }
  method.join(parts.size());
}

std::vector<Spool> Partition::split(Spool& records, bool by_place) const {
  // Parts come out uneven, so they aim at half of what fits.
  const std::uint64_t needed = records.bytes() + method.memory_for(records.count());
  const std::size_t count = std::clamp<std::size_t>(2 * needed / memory, 2, method.most_parts());
  Method::Labeller label = [&, seen = std::uint64_t{0}](Method::Records block,
                                                        std::uint32_t* labels) mutable {
    for (std::size_t i = 0; i < block.size(); ++i) labels[i] = seen++ * count / records.count();
  };
  if (by_place) {
    Random random(seed + records.count());
    const std::size_t fitting = std::max<std::size_t>(memory / 2 / (needed / records.count()), 2);
    label = method.train(records.sample(std::min(sample_per_part * count, fitting), random).load(),
                         count, random);
  }

  std::vector<Spool> parts;
  parts.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    parts.emplace_back(folder, std::min(memory / 4 / count, 512 * storage::kib));
  }
  std::vector<std::uint32_t> labels;

  Spool::Reader reader(records, std::min(memory / 8, 4 * storage::mib));
  for (auto block = reader.next_block(); !block.empty(); block = reader.next_block()) {
    tick();
    labels.resize(block.size());
    label(block, labels.data());
    for (std::size_t i = 0; i < block.size(); ++i) parts[labels[i]].append(block[i].bytes());
  }
  for (Spool& part : parts) part.spill();
  return parts;
}

}  // namespace nearstone::write
