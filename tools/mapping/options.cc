// What a user can say about the roles of columns, and how a message tells them to say it.
#include "mapping/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/escape.h"
#include "mapping/words.h"
#include "nearstone/options.h"

namespace nearstone::mapping {
namespace {

std::string as_literal(std::string_view text) {
  std::string literal;
  formats::append_json_string(literal, text);
  return literal;
}

}  // namespace

std::string Options::spell(std::string_view option) const {
  if (spelling == Spelling::python) return fmt::format("{}=", option);
  std::string flag = fmt::format("--{}", option);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string Options::spell(std::string_view option, std::string_view value) const {
  return spell(option) +
         (spelling == Spelling::python ? as_literal(value) : ' ' + as_argument(value));
}

std::string Options::spell_list(std::string_view option,
                                std::span<const std::string> values) const {
  if (spelling != Spelling::python) return spell(option, fmt::format("{}", fmt::join(values, ",")));
  std::vector<std::string> literals(values.size());
  std::ranges::transform(values, literals.begin(), as_literal);
  return fmt::format("{}=[{}]", option, fmt::join(literals, ", "));
}

std::string Options::spell_type(std::string_view column, AttributeType type) const {
  if (spelling != Spelling::python) {
    return spell("types", fmt::format("{}:{}", column, name_of(type)));
  }
  return fmt::format("types={{{}: {}}}", as_literal(column), as_literal(name_of(type)));
}

AttributeType parse_attribute_type(std::string_view name) {
  using enum AttributeType;
  static constexpr auto names = std::to_array<std::pair<std::string_view, AttributeType>>({
      {"integer", integer},
      {"int", integer},
      {"real", real},
      {"float", real},
      {"double", real},
      {"boolean", boolean},
      {"bool", boolean},
      {"timestamp", timestamp},
      {"date", timestamp},
      {"datetime", timestamp},
      {"string", string},
      {"str", string},
      {"text", string},
      {"list", list},
  });
  const std::string wanted = folded(name);
  for (const auto& [known, type] : names) {
    if (known == wanted) return type;
  }
  throw Error(Errc::invalid_argument,
              fmt::format("{} is no type of attribute; the types are integer, real, boolean, "
                          "timestamp, string and list",
                          in_quotes(name)));
}

}  // namespace nearstone::mapping
