// What settings say about the values to be read, and what messages call those values.
#pragma once

#include <optional>
#include <string_view>

#include "nearstone/options.h"

namespace nearstone::cli {

// Empty if the rows decide. Any dense type stands for all of them.
std::optional<ValueType> implied_type(const Settings& settings);

// "vectors", "sets" or "text". Types with the same word can meet in one index.
std::string_view sort_of(ValueType type);

}  // namespace nearstone::cli
