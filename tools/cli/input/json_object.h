// Splits one line of JSON into its fields.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "input/place.h"
#include "nearstone/values.h"

namespace nearstone::cli {

struct JsonText {
  // A string without its escapes, or anything else as written, so that no digit is lost.
  std::string_view text;
  bool is_string = false;
  bool starts_with_escape = false;
};

struct JsonField : JsonText {
  std::string_view name;
};

// For what is no string. The parser passes over such values without checking them.
bool is_json_value(std::string_view text);

// The type of id that a field spells. Fails for a field that is neither a string nor a number.
IdType id_type_of(const JsonField& field, const Place& place);

// At least as much as the parser needs to note where the parts of a line begin.
std::size_t bytes_to_index_json(std::string_view line);

class JsonObjectParser {
 public:
  JsonObjectParser();
  JsonObjectParser(const JsonObjectParser&) = delete;
  JsonObjectParser& operator=(const JsonObjectParser&) = delete;
  ~JsonObjectParser();

  // `line_padding` bytes after the line must be readable. The fields are valid until the next call.
  std::span<const JsonField> parse(std::string_view line, const Place& place);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::vector<JsonField> fields_;
};

}  // namespace nearstone::cli
