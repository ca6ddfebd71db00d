// Which settings can make an index.
#pragma once

#include "nearstone/options.h"

namespace nearstone::write {

// The kind that the settings name or imply. Their dimensions are known.
Kind kind_of(const Settings& settings);

// Throws unless the settings, as far as they are known, and the memory can make an index.
void check_settings(const Settings& settings, std::size_t memory);

}  // namespace nearstone::write
