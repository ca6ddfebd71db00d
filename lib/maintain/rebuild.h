// Feeds the bulk load from indexes that exist.
#pragma once

#include "lib/write/input.h"
#include "nearstone/maintenance.h"
#include "storage/folder.h"

namespace nearstone::maintain {

// About the most that the next takes.
std::uint64_t disk_to_rebuild(const storage::Database& database, const storage::Meta& meta,
                              std::size_t memory);

// Writes a generation of these items with the changes of `input` made.
WriteSummary rebuild(const storage::Database& database, const storage::Meta& meta,
                     write::Input& input, const std::filesystem::path& generation,
                     const BuildOptions& resources);

// From the current generation, to which nothing is writing. The caller publishes the next.
CompactSummary compact(storage::WriterLock& lock, const storage::NewGeneration& next,
                       const CompactOptions& options, const BuildOptions& resources);

BuildSummary merge(std::span<const std::filesystem::path> sources,
                   const std::filesystem::path& generation, const MergeOptions& options,
                   const BuildOptions& resources);

}  // namespace nearstone::maintain
