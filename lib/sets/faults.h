// Finds what is wrong with a document.
#pragma once

#include <optional>
#include <string>

#include "nearstone/values.h"

namespace nearstone::sets {

std::optional<std::string> fault_of(Vector document);

}  // namespace nearstone::sets
