// Checks all of an index.
#pragma once

#include "nearstone/maintenance.h"
#include "storage/database.h"

namespace nearstone::maintain {

Verdict verify(const storage::Database& database, std::size_t memory,
               const ProgressCallback& progress);
Verdict verify(const std::filesystem::path& folder, const OpenOptions& options,
               const ProgressCallback& progress);

}  // namespace nearstone::maintain
