// Decides which columns of a table give the id, the value and the attributes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "mapping/attribute_roles.h"

namespace nearstone::mapping {

// `lists` are lists of numbers. Dates and lists of strings count as text.
enum class Content : std::uint8_t { nothing, text, numbers, lists, truths };

// What the type or the first cells of a column tell.
struct ColumnFacts {
  std::string_view name;
  bool has_own_name = true;  // Or else it is named after its position.
  Content content = Content::nothing;
  bool all_integers = false;
  bool counts_rows = false;  // The cells go 0, 1, 2, ... or 1, 2, 3, ...
  bool has_codes = false;    // Some cells are digits that no uint64 prints as, like 007.
};

struct AttributeColumn : AttributeRole {
  std::size_t column = 0;
};

// Positions among the table's columns.
struct Roles {
  std::optional<std::size_t> id;
  std::optional<IdType> id_type;        // If `types` names the id's column.
  std::vector<std::size_t> values;      // None if the purpose needs no value.
  ValueType type = ValueType::float64;  // Or that of the documents in the one value column.
  bool value_is_list = false;           // The one value column holds whole vectors.
  std::vector<AttributeColumn> attributes;
  std::vector<std::size_t> unused;
  Mapping mapping;                // To be stored by an index that has none yet.
  AttributeChooser later_fields;  // For those that the first object of JSON Lines lacks.
};

// Only in a table do the numeric columns make up the vector by default, and only a table must have
// all the columns that `attributes` and `types` name.
enum class RecordKind : std::uint8_t { table_row, json_object };

// Follows the options, then the target's mapping, then the defaults, and fails where those would be
// a guess.
Roles choose_roles(std::span<const ColumnFacts> columns, RecordKind kind, const Options& options,
                   const Target& target, const Place& file);

}  // namespace nearstone::mapping
