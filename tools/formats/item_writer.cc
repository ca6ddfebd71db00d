// Writes items as the rows that `add` and `build` read back, in JSON Lines with all their types.
#include "formats/item_writer.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "formats/escape.h"
#include "formats/item_json.h"

namespace nearstone::formats {
namespace {

// The id's field, the value's, and those that a reader would sooner take the value from.
Fields reserved_fields(ValueType type, const Fields& columns) {
  Fields fields{"id", "vector", "set", "weights", "text"};
  fields.erase(std::ranges::find(fields, field_of(type)) + 1, fields.end());
  std::ranges::transform(columns, std::back_inserter(fields), in_lower_case);
  return fields;
}

}  // namespace

ItemWriter::ItemWriter(RowFormat format, const Info& info, const Fields& columns, Write write,
                       ItemParts parts)
    : format_(format),
      type_(info.type),
      parts_(parts),
      attributes_(info.attributes, parts.attributes ? Fields{"*"} : Fields{}),
      rows_(format, fields(columns), std::move(write)) {}

Fields ItemWriter::fields(const Fields& columns) const {
  Fields fields;
  if (parts_.id) fields.emplace_back("id");
  if (parts_.value) fields.emplace_back(field_of(type_));
  std::ranges::move(attributes_.fields_beside(reserved_fields(type_, columns)),
                    std::back_inserter(fields));
  return fields;
}

void ItemWriter::add(const Item& item) {
  if (parts_.id) rows_.id(item.id);
  if (parts_.value) rows_.value(item, type_);
  if (!parts_.attributes) return;
  for (const Value& value : attributes_.values_of(item.attributes)) add_attribute(value);
}

void ItemWriter::add_attribute(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (type_of(value) == AttributeType::null) {
    rows_.skip();
  } else if (format_ == RowFormat::jsonl && text != nullptr && parse_timestamp(*text)) {
    std::string json;
    append_json_string(json, std::string_view(*text).substr(1));
    rows_.json(json.insert(1, fmt::format("\\u{:04x}", int{text->front()})));
  } else {
    rows_.attribute(value);
  }
}

}  // namespace nearstone::formats
