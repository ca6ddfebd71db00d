// Says when an index is to be built anew from its items.
#pragma once

#include "lib/query/engine.h"

namespace nearstone::update {

// Whether a bulk load would take less time than making so many changes in place.
bool is_worth_loading(const storage::Meta& meta, std::uint64_t changes);

// By its counts alone. Each load is paid for by a like number of changes.
bool needs_training(const storage::Meta& meta);

// Whether the items have moved so far, or spread so differently, that their points lose precision.
bool has_left_its_space(query::Engine& engine);

}  // namespace nearstone::update
