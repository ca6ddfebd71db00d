// Which pages the latest commits have changed, so that a reader keeps the rest of its cache when it
// refreshes. Format version 1:
//
// Entry n of the journal has the key "journal" and then n % 8192, in the column "meta". It names up
// to 64 pages, each by a byte for its column and 4 for its number.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/database.h"
#include "storage/page_cache.h"

namespace nearstone::storage {

void add_to_journal(std::span<const PageChange> changes, Tally& tally, std::vector<Write>& writes);

// Sorted by column. Empty if the journal does not reach back so far.
std::optional<std::vector<PageChange>> read_journal(const Database& database, const Tally& from,
                                                    const Tally& to);

}  // namespace nearstone::storage
