// Throws the errors for what a caller got wrong.
#pragma once

#include "nearstone/error.h"

namespace nearstone {

// Names `row`, if there is one.
[[noreturn]] inline void refuse(Errc code, std::optional<std::uint64_t> row,
                                const std::string& cause) {
  throw row ? Error(code, *row, cause) : Error(code, cause);
}

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(Errc::invalid_argument, message);
}

}  // namespace nearstone
