// A spot in the input, for the messages that point at it.
#include "mapping/place.h"

#include <fmt/core.h>

#include <string>

#include "mapping/words.h"

namespace nearstone::mapping {

void Place::fail(std::string_view cause, Errc code) const {
  std::string where(file);
  if (line) where += fmt::format(", line {}", *line);
  if (row) where += fmt::format(", row {} (counting from 0)", *row);
  if (!column.empty()) where += fmt::format(", column {}", in_quotes(column));
  throw Error(code, fmt::format("{}: {}", where, cause));
}

}  // namespace nearstone::mapping
