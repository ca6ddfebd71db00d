// Writes and reads the stored form of a column mapping.
#include "input/mapping.h"

#include "formats/escape.h"
#include "input/json_object.h"
#include "input/line_reader.h"
#include "words.h"

namespace nearstone::cli {

std::string encode(const Mapping& mapping) {
  std::string text = "{";
  const auto add = [&](std::string_view name, std::string_view role) {
    if (text.size() > 1) text += ',';
    formats::append_json_string(text, name);
    text += ':';
    formats::append_json_string(text, role);
  };
  if (mapping.id) add(*mapping.id, "id");
  if (mapping.longitude_first) {
    if (*mapping.longitude_first) add(mapping.values[1], "longitude");
    add(mapping.values[0], "latitude");
    if (!*mapping.longitude_first) add(mapping.values[1], "longitude");
  } else {
    for (const std::string& name : mapping.values) add(name, "value");
  }
  return text + '}';
}

std::string describe(const Mapping& mapping, std::string_view field) {
  return (mapping.id ? "id from " + *mapping.id + "; " : "") + describe_values(mapping, field);
}

std::string describe_values(const Mapping& mapping, std::string_view field) {
  if (mapping.longitude_first) {
    return "latitude from " + mapping.values[0] + ", longitude from " + mapping.values[1];
  }
  return std::string(field) +
         (mapping.values.empty() ? " by position" : " from " + listed(mapping.values));
}

std::optional<Mapping> decode_mapping(std::string_view text) {
  if (!text.starts_with('{')) return {};
  const std::string padded = std::string(text).append(line_padding, ' ');
  JsonObjectParser parser;
  Mapping mapping;
  try {
    for (const JsonField& field : parser.parse({padded.data(), text.size()}, {})) {
      if (field.text == "id") mapping.id = field.name;
      if (field.text == "value" || field.text == "longitude") {
        mapping.values.emplace_back(field.name);
      }
      if (field.text == "latitude") {
        mapping.longitude_first = !mapping.values.empty();
        mapping.values.emplace(mapping.values.begin(), field.name);
      }
    }
  } catch (const Error&) {
    return {};
  }
  if (mapping.longitude_first && mapping.values.size() != 2) return {};
  return mapping;
}

}  // namespace nearstone::cli
