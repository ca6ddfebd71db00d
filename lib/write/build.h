// The bulk load of one generation, which building, merging and compacting all are.
#pragma once

#include <filesystem>

#include "lib/write/input.h"

namespace nearstone::write {

// For the input of such a load.
Input::Room room_to_build(const std::filesystem::path& generation, const BuildOptions& options);

struct Built {
  storage::Meta meta;
  WriteSummary summary;
};

// Into an empty folder, and on disk when it returns. `queries` are the user's to calibrate on, as
// storage keeps them. The options' `force` plays no part.
Built build(const std::filesystem::path& generation, Input& input, storage::Bytes queries,
            const BuildOptions& options);

}  // namespace nearstone::write
