// Adds to the library's message about a filter or --show what only the command line knows.
#pragma once

#include <string>

#include "request.h"

namespace nearstone::cli {

// Points at a mistake in --where on standard error. Returns the message, with a remedy if it is
// about a name that went into the index as something else than an attribute.
std::string explain_mistake(const Request& request, const std::string& message);

}  // namespace nearstone::cli
