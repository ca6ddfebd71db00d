// What is settled about the rows that one command reads.
#include "input/schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/attribute_fields.h"
#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {

Roles Schema::choose_roles(std::span<const Column> columns, RecordKind kind, Purpose use,
                           const Place& file) {
  std::vector<mapping::ColumnFacts> facts;
  for (const Column& column : columns) facts.push_back(column.facts());
  mapping::Options stated = options;
  const bool has_values_only = options.attributes_file && use == Purpose::items;
  if (has_values_only) {
    stated.id_column.reset();
    stated.attributes.emplace();
    stated.types.clear();
  }
  Roles roles = mapping::choose_roles(facts, kind, stated,
                                      {use, metric, type, dimensions, mapping, attributes}, file);
  if (!roles.values.empty()) require_type(roles.type, file);
  if (!id_type && !for_queries) id_type = roles.id_type;
  if (kind == RecordKind::table_row && !has_values_only) names_are_checked = true;

  if (!first_columns) {
    first_columns = roles.mapping;
    mapping_is_new = !mapping;
  } else if (has_values_only && first_columns->values.empty()) {
    // The file of attributes was read first.
    first_columns->values = roles.mapping.values;
    first_columns->longitude_first = roles.mapping.longitude_first;
    if (!first_columns->id) first_columns->id = roles.mapping.id;
  }
  if (mapping_is_new) mapping = first_columns;
  return roles;
}

void Schema::require_named_fields() const {
  if (names_are_checked || (options.types.empty() && !options.attributes)) return;
  std::vector<std::string> names;
  std::set<std::string> known;
  for (const AttributeInfo& attribute : attributes) {
    known.insert(folded(names.emplace_back(attribute.name)));
  }
  if (first_columns && first_columns->id) known.insert(folded(*first_columns->id));
  const auto require = [&](std::string_view option, std::string_view field) {
    const std::string name = folded(formats::attribute_in_field(field));
    const auto inner = known.lower_bound(name + '.');
    if (known.contains(name) || (inner != known.end() && inner->starts_with(name + '.'))) return;
    throw Error(Errc::invalid_value,
                fmt::format("{} names the attribute {}, which no line has. The attributes are: {}",
                            option, in_quotes(field), names.empty() ? "none" : listed(names)));
  };
  for (const auto& [name, stated] : options.types) require("--types", name);
  for (const std::string& name : options.attributes.value_or(std::vector<std::string>())) {
    require("--attributes", name);
  }
}

void Schema::require_type(ValueType found, const Place& place) {
  if (!type) type = !is_document(found) && takes_bits() ? ValueType::bits : found;
  mapping::require_sort(found, type, place);
}

void Schema::require_length(std::uint64_t length, const Place& place) {
  if (row_length == length) return;
  require_type(ValueType::float64, place);
  if (type != ValueType::bits && dimensions.value_or(length) != length) {
    place.fail(fmt::format("a vector has {}, but the index has {}", counted(length, "value"),
                           counted(*dimensions, "dimension")),
               Errc::dimension_mismatch);
  }
  if (row_length) {
    place.fail(fmt::format("a vector has {}, but those before it have {}", counted(length, "bit"),
                           *row_length),
               Errc::dimension_mismatch);
  }
  if (length == 0 || length > max_dimensions) {
    place.fail(fmt::format("a vector has {} values; it must have 1 to {}", length, max_dimensions));
  }
  row_length = length;
  if (type != ValueType::bits) dimensions = length;
}

void Schema::note_unused(std::string_view field) {
  // Every line of JSON may bring new names, and this list must not grow with the file.
  constexpr std::size_t most_names = 100;
  constexpr std::size_t longest_name = 256;
  field = field.substr(0, longest_name);
  if (unused_fields.size() < most_names && std::ranges::count(unused_fields, field) == 0) {
    unused_fields.emplace_back(field);
  }
}

void Schema::remark(std::string text) {
  constexpr std::size_t most_remarks = 40;
  if (remarks.size() < most_remarks && std::ranges::count(remarks, text) == 0) {
    remarks.push_back(std::move(text));
  }
}

Id Schema::to_id(std::string_view text, IdType written_as, const Place& place) {
  if (id_type == IdType::uint64 && !has_leading_zero(text)) {
    if (const auto usual = parse_unsigned(text)) return *usual;
  }
  if (!id_type && !for_queries) id_type = written_as;
  if (text.size() > max_id_bytes) {
    place.fail(fmt::format("the id has {} bytes; the limit is {}", text.size(), max_id_bytes));
  }
  if (id_type.value_or(written_as) == IdType::string) return std::string(text);
  const std::string_view digits = without_zero_fraction(trimmed(text));
  const std::optional<std::uint64_t> number = parse_unsigned(digits);
  if (number && (options.id_type || !has_leading_zero(digits))) return *number;
  if (!id_type) return std::string(text);
  const std::string_view remedy = !id_type_is_stored ? ", or pass --id-type string"
                                  : number           ? ", or pass --id-type uint64 to drop them"
                                                     : "";
  place.fail(fmt::format(
      "{} numbers, but {} {}; correct it{}",
      id_type_is_stored ? "the index's ids are" : "the ids are read as", in_quotes(text),
      number ? "would lose its leading zeros" : "is not written as an integer from 0 to 2^64 - 1",
      remedy));
}

}  // namespace nearstone::cli
