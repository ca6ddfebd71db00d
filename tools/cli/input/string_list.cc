// Reads a list of strings from a cell.
#include "input/string_list.h"

#include <algorithm>

#include "formats/escape.h"
#include "input/json_text.h"
#include "input/line_reader.h"
#include "input/parts.h"
#include "words.h"

namespace nearstone::cli {
namespace {

namespace json = simdjson::ondemand;

constexpr std::string_view separators = "|;,";

// Takes a string of Python off `text`, and appends it as one of JSON.
bool translate_string(std::string_view& text, std::string& json_text) {
  const char quote = text.front();
  text.remove_prefix(1);
  json_text += '"';
  while (!text.empty() && text.front() != quote) {
    if (take_any(text, {"\\x"})) {
      json_text += "\\u00";
    } else if (take_any(text, {"\\'"})) {
      json_text += '\'';
    } else {
      const std::string_view character = text.substr(0, text.front() == '\\' ? 2 : 1);
      json_text += character == "\"" ? "\\\"" : character;
      text.remove_prefix(character.size());
    }
  }
  json_text += '"';
  return take_any(text, {{&quote, 1}});
}

// pandas writes a list as Python prints it, and an array as NumPy does, without commas.
// PostgreSQL writes braces, and quotes only where they are needed.
bool translate_list(std::string_view text, std::string& json_text) {
  const bool may_be_bare = text.starts_with('{');
  text = text.substr(1, text.size() - 2);
  json_text.assign(1, '[');
  while (!text.empty()) {
    if (json_text.size() > 1) json_text += ',';
    if (text.find_first_of("'\"") == 0) {
      if (!translate_string(text, json_text)) return false;
    } else if (may_be_bare && !text.starts_with(':') && !text.starts_with('{')) {
      const std::string_view element = text.substr(0, text.find(','));
      formats::append_json_string(json_text, trimmed(element));
      text.remove_prefix(element.size());
    } else {
      return false;
    }
    while (take_any(text, {",", " ", "\n"})) continue;
  }
  json_text += ']';
  return true;
}

}  // namespace

struct StringListParser::Parser : json::parser {};

StringListParser::StringListParser() : parser_(std::make_unique<Parser>()) {}
StringListParser::~StringListParser() = default;

// The text is translated and unescaped, and each element has a view, in a vector that grows, and
// two marks in the parser's index.
std::size_t StringListParser::bytes_needed(std::string_view text) {
  const auto elements = static_cast<std::size_t>(std::ranges::count_if(
      text, [](char c) { return c == '\'' || separators.find(c) != std::string_view::npos; }));
  return 3 * text.size() + 56 * elements;
}

std::optional<StringListParser::List> StringListParser::parse(std::string_view text) {
  const bool has_brackets = text.starts_with('[') && text.ends_with(']');
  if (!has_brackets && !(text.starts_with('{') && text.ends_with('}'))) return {};
  if (has_brackets && parse_json(text)) return elements_;
  if (!translate_list(text, translated_)) return {};
  const std::size_t size = translated_.size();
  translated_.append(line_padding, ' ');
  if (parse_json({translated_.data(), size})) return elements_;
  return {};
}

bool StringListParser::parse_json(std::string_view text) {
  elements_.clear();
  if (trimmed(text.substr(1)).starts_with('\'')) return false;  // Spares an exception.
  try {
    json::document document = parser_->iterate(text, text.size() + line_padding);
    for (json::value element : document.get_array()) {
      const JsonText value = text_of(element);
      if (!value.is_string && !is_json_value(value.text)) return false;
      elements_.push_back(value.text);
    }
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  } catch (const simdjson::simdjson_error&) {
    return false;
  }
}

StringListParser::List StringListParser::split(std::string_view text, char separator) {
  elements_.clear();
  for_each_part(text, separator, [&](std::string_view part) { elements_.push_back(part); });
  return elements_;
}

std::optional<char> likeliest_separator(std::string_view text) {
  for (const char separator : separators) {
    if (text.find(separator) != std::string_view::npos) return separator;
  }
  return {};
}

}  // namespace nearstone::cli
