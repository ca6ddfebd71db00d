// Adds to the library's message about a filter or --show what only the command line knows.
#include "commands/mistakes.h"

#include <fmt/format.h>

#include "commands/common.h"
#include "formats/attribute_fields.h"
#include "output/filter_pointer.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::string_view unknown_name = "there is no attribute ";

std::vector<std::string> columns_of_index(const Request& request) {
  try {
    return mapping::columns_in(read_info(request).mapping);
  } catch (const Error&) {
    return {};  // The first error matters more.
  }
}

}  // namespace

std::string explain_mistake(const Request& request, const std::string& message) {
  if (const auto& filter = request.search.where.text) point_at_mistake(*filter, message);
  const std::size_t at = message.rfind(unknown_name);
  if (at == std::string::npos || request.other) return message;
  const std::string name = formats::in_lower_case(message.substr(at + unknown_name.size()));
  for (const std::string& column : columns_of_index(request)) {
    if (!name.starts_with(fmt::format("{:?}", formats::in_lower_case(column)))) continue;
    return fmt::format(
        "{}. The column {} gave the index its ids or values; to have it as an attribute too, build "
        "with it in --attributes, and still in --id-column or --columns",
        message, in_quotes(column));
  }
  return message;
}

}  // namespace nearstone::cli
