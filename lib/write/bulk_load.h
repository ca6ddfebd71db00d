// Fills an empty database from the records of its items.
#pragma once

#include "lib/write/plan.h"
#include "storage/database.h"
#include "storage/spool.h"

namespace nearstone::write {

// Writes every column but "meta", and completes `meta` for the caller to write.
void bulk_load(storage::Database& database, storage::Meta& meta, storage::Spool items,
               const Plan& plan, std::size_t threads, const ProgressCallback& progress);

}  // namespace nearstone::write
