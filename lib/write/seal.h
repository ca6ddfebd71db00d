// The last step of writing a generation.
#pragma once

#include <optional>

#include "storage/database.h"

namespace nearstone::write {

// For the database that seal() is given: a share of `memory` for RocksDB's own indexes.
storage::DatabaseOptions writable_database(std::size_t memory, bool direct_io);

// Calibrates the index, for `queries` or else for its own items, and writes its "meta" column.
void seal(storage::Database& database, const storage::Meta& meta,
          const std::optional<Matrix>& queries, const OpenOptions& options,
          const ProgressCallback& progress);

}  // namespace nearstone::write
