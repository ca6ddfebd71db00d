#include "lib/write/partition.h"

#include <algorithm>

#include "storage/budget.h"

namespace nearstone::write {
namespace {

using storage::Record;
using storage::Spool;

// After this many splits that left nearly all in one part, its records count as equal.
constexpr int max_stalls = 3;

}  // namespace

std::size_t Partition::memory_for(std::uint64_t bytes, std::uint64_t count) const {
  return bytes + lsh::clustering_memory(count, space.padded(), options.cell_size);
}

void Partition::run(Spool records, int stalls) const {
  const std::uint64_t count = records.count();
  if (count == 0) return;
  if (memory_for(records.bytes(), count) <= memory || count == 1) {
    std::vector<Record> loaded = records.load();
    return receive(lsh::cluster(space, loaded, options, workers));
  }
  records.spill();
  std::vector<Spool> parts = split(records, stalls < max_stalls);
  records = Spool(folder, 0);  // Gives back its disk space.
  for (Spool& part : parts) {
    const bool stalled = part.count() > count / 10 * 9;
    run(std::move(part), stalls + (stalled ? 1 : 0));
  }
}

std::vector<Spool> Partition::split(Spool& records, bool by_distance) const {
  // Parts come out uneven, so they aim at half of what fits.
  const std::size_t count =
      std::clamp<std::size_t>(2 * memory_for(records.bytes(), records.count()) / memory, 2,
                              std::min<std::size_t>(options.fan_out, 64));
  std::vector<lsh::Assigner> assigners(by_distance ? workers.count() : 0, lsh::Assigner(space));
  if (by_distance) {
    Random random(options.seed + records.count());
    const std::size_t fitting = memory / 2 / (records.bytes() / records.count());
    Spool sample = records.sample(std::min(4 * count * lsh::sample_per_centre, fitting), random);
    const std::vector<lsh::Point> centres = assigners[0].train(sample.load(), count, random);
    for (lsh::Assigner& assigner : assigners) assigner.set_centres(centres);
  }

  std::vector<Spool> parts;
  for (std::size_t i = 0; i < count; ++i) {
    parts.emplace_back(folder, std::min(memory / 2 / count, 512 * storage::kib));
  }
  std::vector<std::uint32_t> labels;
  std::uint64_t seen = 0;
  Spool::Reader reader(records, std::min(memory / 8, 4 * storage::mib));
  for (auto block = reader.next_block(); !block.empty(); block = reader.next_block()) {
    options.tick();
    labels.resize(block.size());
    if (by_distance) {
      lsh::assign_in_parallel(workers, assigners, block, labels.data(), options.tick);
    } else {
      for (std::uint32_t& label : labels) label = seen++ * count / records.count();
    }
    for (std::size_t i = 0; i < block.size(); ++i) parts[labels[i]].append(block[i].bytes());
  }
  for (Spool& part : parts) part.spill();
  return parts;
}

}  // namespace nearstone::write
