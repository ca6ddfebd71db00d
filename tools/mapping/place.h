// A spot in the input, for the messages that point at it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "nearstone/error.h"

namespace nearstone::mapping {

struct Place {
  std::string_view file;
  std::optional<std::uint64_t> line{};  // From 1, as editors count.
  std::optional<std::uint64_t> row{};   // From 0, as arrays count.
  std::string_view column{};

  // Throws "file, line 3, column 'x': cause".
  [[noreturn]] void fail(std::string_view cause, Errc code = Errc::invalid_value) const;
};

}  // namespace nearstone::mapping
