// Splits one line of JSON into its fields.
#include "input/json_object.h"

#include <fmt/core.h>

#include "input/csv_rows.h"
#include "input/json_text.h"
#include "input/line_reader.h"
#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {
namespace {

namespace json = simdjson::ondemand;

static_assert(line_padding >= simdjson::SIMDJSON_PADDING);

}  // namespace

bool is_json_value(std::string_view text) {
  return text.find_first_of("[{") == 0 || text == "true" || text == "false" || text == "null" ||
         parse_number(text);
}

IdType id_type_of(const JsonField& field, const Place& place) {
  if (field.is_string) return IdType::string;
  if (!is_digits(field.text) && !parse_number(field.text)) {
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
      fields_.push_back({text_of(field.value()), name});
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
