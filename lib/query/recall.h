// Measures recall and speed against exact search.
#pragma once

#include "lib/query/engine.h"
#include "nearstone/index.h"

namespace nearstone::query {

// Without queries it samples stored items.
std::vector<RecallMeasurement> measure_recall(Engine& engine, const std::optional<Matrix>& queries,
                                              const RecallOptions& options);

}  // namespace nearstone::query
