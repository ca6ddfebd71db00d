// Decides which columns of a file give the id and which the value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "input/column.h"
#include "input/schema.h"

namespace nearstone::cli {

// Positions among the file's columns.
struct Roles {
  std::optional<std::size_t> id;
  std::vector<std::size_t> values;
  ValueType type = ValueType::float64;  // Or that of the documents in the one value column.
  bool value_is_list = false;           // The one value column holds whole vectors.
  std::vector<std::size_t> others;
};

// Only in a table do the numeric columns make up the vector by default.
enum class RecordKind : std::uint8_t { table_row, json_object };

// Follows the options, then the schema's mapping, then the defaults, and fails where those would be
// a guess. Gives the schema its mapping if it has none.
Roles choose_roles(std::span<const Column> columns, RecordKind kind, Schema& schema,
                   const Place& file);

}  // namespace nearstone::cli
