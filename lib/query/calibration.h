// Finds the effort that each recall target needs, by following searches whose true answers are
// known.
#pragma once

#include <optional>

#include "lib/query/engine.h"

namespace nearstone::query {

inline constexpr std::size_t least_calibration_queries = 100;

// Without queries it samples stored items. Empty if too few of them are of use.
storage::Calibration calibrate(Engine& engine, const std::optional<Matrix>& queries,
                               const ProgressCallback& progress);

}  // namespace nearstone::query
