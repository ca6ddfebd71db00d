// Copies one version of an index.
#pragma once

#include "nearstone/options.h"
#include "storage/database.h"

namespace nearstone::maintain {

// Entry by entry, since a reader cannot keep the writer from removing files. So the copy shares no
// file with the original, and each checksum is checked on the way.
void copy_entries(const storage::Database& from, const std::filesystem::path& generation,
                  std::size_t memory, const ProgressCallback& progress);

}  // namespace nearstone::maintain
