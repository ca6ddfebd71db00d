// Splits one line of JSON into its fields.
#include "input/json_object.h"

#include <fmt/core.h>
#include <simdjson.h>

#include "input/csv_rows.h"
#include "input/line_reader.h"
#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {
namespace {

namespace json = simdjson::ondemand;

static_assert(line_padding >= simdjson::SIMDJSON_PADDING);

std::string_view text_of(json::value value, json::json_type type) {
  switch (type) {
    case json::json_type::string: return value.get_string();
    case json::json_type::array: return value.get_array().value().raw_json();
    case json::json_type::object: return value.get_object().value().raw_json();
    default: return value.raw_json_token();
  }
}

}  // namespace

IdType id_type_of(const JsonField& field, const Place& place) {
  if (field.is_string) return IdType::string;
  if (!parse_number(field.text)) {
    place.fail(fmt::format("the id is {}; it must be a string or a number", in_quotes(field.text)));
  }
  return IdType::uint64;
}

std::size_t bytes_to_index_json(std::string_view line) {
  std::size_t marks = 0;
  for (const char c : line) marks += c == ',' || c == ':' || c == '[' || c == '{' ? 1 : 0;
  return 2 * sizeof(std::uint32_t) * marks;  // A mark, and the value or the bracket after it.
}

struct JsonObjectParser::Parser : json::parser {};

JsonObjectParser::JsonObjectParser() : parser_(std::make_unique<Parser>()) {}
JsonObjectParser::~JsonObjectParser() = default;

std::span<const JsonField> JsonObjectParser::parse(std::string_view line, const Place& place) {
  if (!line.starts_with('{') || !line.ends_with('}')) {
    place.fail(fmt::format("{} is not a whole JSON object; JSON Lines has one on each line",
                           in_quotes(line)));
  }
  fields_.clear();
  try {
    json::document document = parser_->iterate(line, line.size() + line_padding);
    for (json::field field : document.get_object()) {
      if (fields_.size() == max_columns) {
        place.fail(fmt::format("the object has more than {} fields, the limit", max_columns));
      }
      const std::string_view name = field.unescaped_key();
      json::value value = field.value();
      // Python writes NaN and Infinity, which have no type in JSON.
      json::json_type type{};
      if (value.type().get(type) != simdjson::SUCCESS) type = json::json_type::number;
      const bool is_string = type == json::json_type::string;
      const std::string_view text = text_of(value, type);
      fields_.push_back({name, is_string ? text : trimmed(text), is_string});
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      place.fail("more follows the first object; JSON Lines has one on each line");
    }
  } catch (const simdjson::simdjson_error& error) {
    place.fail(fmt::format("this is not valid JSON: {}", error.what()));
  }
  return fields_;
}

}  // namespace nearstone::cli
