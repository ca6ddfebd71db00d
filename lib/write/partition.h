// The recursive builder: splits records on disk until a part fits in memory, then clusters it.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "lib/lsh/clustering.h"
#include "storage/spool.h"

namespace nearstone::write {

using Cells = std::span<const lsh::Cell>;

struct Partition {
  // Calls `receive` with the cells of each part. Every record is in one cell.
  void run(storage::Spool records, int stalls = 0) const;

  lsh::Space space;
  lsh::ClusterOptions options;
  const query::Workers& workers;
  std::filesystem::path folder;
  std::size_t memory;
  std::function<void(Cells)> receive;

 private:
  [[nodiscard]] std::size_t memory_for(std::uint64_t bytes, std::uint64_t count) const;
  std::vector<storage::Spool> split(storage::Spool& records, bool by_distance) const;
};

}  // namespace nearstone::write
