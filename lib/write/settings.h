// Completes the settings of a new index, and checks that they agree.
#pragma once

#include <optional>

#include "storage/meta.h"

namespace nearstone::write {

// Checks as much as they say.
void check_settings(const Settings& settings, std::size_t memory);

// Fills in the metric, type, dimensions, kind and family, from the first rows if there are any.
Settings complete(Settings settings, std::optional<Matrix> rows);

// Of complete settings.
storage::Meta meta_of(const Settings& settings);
// The reverse: what the user has settled.
Settings settings_of(const storage::Meta& meta);

// Those of an index, with the changes that are given and without what they rule out.
Settings changed(const storage::Meta& meta, const Settings& changes);

}  // namespace nearstone::write
