// Takes a JSON value as text.
#pragma once

#include <simdjson.h>

#include <string_view>

#include "input/json_object.h"
#include "words.h"

namespace nearstone::cli {

// Throws simdjson's errors.
inline JsonText text_of(simdjson::ondemand::value value) {
  using simdjson::ondemand::json_type;
  // Python writes NaN and Infinity, which have no type in JSON.
  json_type type{};
  if (value.type().get(type) != simdjson::SUCCESS) type = json_type::number;
  switch (type) {
    case json_type::string: {
      const bool starts_with_escape = value.raw_json_token().starts_with("\"\\");
      return {value.get_string(), true, starts_with_escape};
    }
    case json_type::array: return {trimmed(value.get_array().value().raw_json())};
    case json_type::object: return {trimmed(value.get_object().value().raw_json())};
    default: return {trimmed(value.raw_json_token())};
  }
}

}  // namespace nearstone::cli
