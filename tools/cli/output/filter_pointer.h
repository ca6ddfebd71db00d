// Shows where in a filter the mistake is.
#pragma once

#include <string_view>

namespace nearstone::cli {

// If the library's `message` is about a spot in `filter`, writes the filter to standard error with
// a ^ under that spot.
void point_at_mistake(std::string_view filter, std::string_view message);

}  // namespace nearstone::cli
