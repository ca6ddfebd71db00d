// A spot in an input file, for the messages that point at it.
#include "input/place.h"

#include <fmt/core.h>

#include <string>

#include "words.h"

namespace nearstone::cli {

void Place::fail(std::string_view cause, Errc code) const {
  std::string where(file);
  if (line) where += fmt::format(", line {}", *line);
  if (row) where += fmt::format(", row {} (counting from 0)", *row);
  if (!column.empty()) where += fmt::format(", column {}", in_quotes(column));
  throw Error(code, fmt::format("{}: {}", where, cause));
}

}  // namespace nearstone::cli
