// Writes and reads the stored form of a column mapping.
#include "mapping/mapping.h"

#include <simdjson.h>

#include "formats/escape.h"
#include "mapping/words.h"

namespace nearstone::mapping {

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
  if (mapping.attributes) {
    for (const std::string& name : *mapping.attributes) add(name, "attribute");
    add("*", "unused");
  }
  return text + '}';
}

std::string describe(const Mapping& mapping, std::string_view field) {
  std::string text = mapping.id ? "id from " + *mapping.id + "; " : "";
  text += describe_values(mapping, field);
  if (!mapping.attributes) return text;
  return text + (mapping.attributes->empty() ? "; no attributes"
                                             : "; attributes from " + listed(*mapping.attributes));
}

std::string describe_values(const Mapping& mapping, std::string_view field) {
  if (mapping.longitude_first) {
    return "latitude from " + mapping.values[0] + ", longitude from " + mapping.values[1];
  }
  return std::string(field) +
         (mapping.values.empty() ? " by position" : " from " + listed(mapping.values));
}

std::optional<Mapping> decode_mapping(std::string_view text) {
  simdjson::dom::parser parser;
  simdjson::dom::object object;
  const simdjson::padded_string padded(text);
  if (parser.parse(padded).get(object) != simdjson::SUCCESS) return {};
  Mapping mapping;
  for (const auto [name, value] : object) {
    std::string_view role;
    if (value.get(role) != simdjson::SUCCESS) continue;
    if (role == "id") mapping.id = name;
    if (role == "value" || role == "longitude") mapping.values.emplace_back(name);
    if (role == "latitude") {
      mapping.longitude_first = !mapping.values.empty();
      mapping.values.emplace(mapping.values.begin(), name);
    }
    if (!mapping.attributes && (role == "attribute" || role == "unused")) {
      mapping.attributes.emplace();
    }
    if (role == "attribute") mapping.attributes->emplace_back(name);
  }
  if (mapping.longitude_first && mapping.values.size() != 2) return {};
  return mapping;
}

std::vector<std::string> columns_in(std::string_view text) {
  Mapping mapping = decode_mapping(text).value_or(Mapping{});
  if (mapping.id) mapping.values.push_back(*mapping.id);
  return std::move(mapping.values);
}

}  // namespace nearstone::mapping
