// Finds the effort that each recall target needs, by following searches whose true answers are
// known.
#pragma once

#include <optional>

#include "lib/query/engine.h"

namespace nearstone::query {

inline constexpr std::size_t least_calibration_queries = 100;

// Of queries that have been checked, those to calibrate on, as storage keeps them.
std::string choose_queries(const storage::Meta& meta, Matrix queries);
// They must be aligned.
Matrix view_queries(const storage::Meta& meta, storage::Bytes queries);

// Without queries it samples stored items. Empty if too few of them are of use.
storage::Calibration calibrate(Engine& engine, storage::Bytes queries,
                               const ProgressCallback& progress);

}  // namespace nearstone::query
