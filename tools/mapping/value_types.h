// What settings say about the values to be read, and what messages call those values.
#pragma once

#include <optional>
#include <string_view>

#include "mapping/place.h"
#include "nearstone/options.h"

namespace nearstone::mapping {

// Empty if the rows decide. Any dense type stands for all of them.
std::optional<ValueType> implied_type(const Settings& settings);

// "vectors", "sets" or "text". Types with the same word can meet in one index.
std::string_view sort_of(ValueType type);

// Fails unless values of the type found can go into an index of the other.
void require_sort(ValueType found, std::optional<ValueType> wanted, const Place& place);

}  // namespace nearstone::mapping
