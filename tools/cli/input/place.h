// A spot in an input file, for the messages that point at it.
#pragma once

#include "mapping/place.h"

namespace nearstone::cli {

using mapping::Place;

// Whether the library refused the values that it was given, and not the call.
inline bool is_about_values(const Error& error) {
  return error.row() || error.code() == Errc::invalid_value ||
         error.code() == Errc::dimension_mismatch;
}

}  // namespace nearstone::cli
