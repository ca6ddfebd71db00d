// What a user can say about the roles of columns, and how a message tells them to say it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nearstone/attributes.h"

namespace nearstone::mapping {

enum class Spelling : std::uint8_t { command_line, python };

struct Options {
  Spelling spelling = Spelling::command_line;

  std::optional<std::string> id_column;
  std::vector<std::string> columns;  // Names, or ranges written "first..last".
  bool axes_stated = false;  // Those are the latitude and the longitude, whatever their names.
  std::optional<std::string> text_column;
  std::optional<std::string> set_column;
  // The only columns to keep as attributes, which may be none. In a table, ranges too.
  std::optional<std::vector<std::string>> attributes;
  std::vector<std::pair<std::string, AttributeType>> types;

  // --id-column, or id_column=
  [[nodiscard]] std::string spell(std::string_view option) const;
  // --id-column x, or id_column="x"
  [[nodiscard]] std::string spell(std::string_view option, std::string_view value) const;
  // --columns a,b, or columns=["a", "b"]
  [[nodiscard]] std::string spell_list(std::string_view option,
                                       std::span<const std::string> values) const;
  // --types zip:string, or types={"zip": "string"}
  [[nodiscard]] std::string spell_type(std::string_view column, AttributeType type) const;
};

// Takes the names of name_of(), and those that SQL and Python have, such as "int" and "str".
AttributeType parse_attribute_type(std::string_view name);

}  // namespace nearstone::mapping
