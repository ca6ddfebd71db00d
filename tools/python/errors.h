// Raises the library's errors as nearstone.Error.
#pragma once

#include <cstdint>

#include "nearstone/error.h"

namespace nearstone::python {

void translate_errors();

// The same fault at another row: callers count rows over the whole input, not within a piece.
inline Error at_row(const Error& error, std::uint64_t row) {
  return {error.code(), row, error.cause()};
}

// For a call with a single value.
inline Error without_row(const Error& error) { return {error.code(), error.cause()}; }

}  // namespace nearstone::python
