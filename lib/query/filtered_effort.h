// Chooses, for the learned family, between probing buckets and measuring all that a filter matches.
#pragma once

#include "lib/query/batch.h"
#include "lib/query/effort.h"

namespace nearstone::query {

// The request has matches, and is for so many queries. Empty where measuring them all is faster.
std::optional<Effort> effort_under_filter(const storage::PageStore& store,
                                          const storage::Meta& meta,
                                          const storage::Calibration& calibration,
                                          const Request& request, double recall,
                                          std::size_t queries);

}  // namespace nearstone::query
