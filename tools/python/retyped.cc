// Gives a cell of a table the type that the caller or the index wants for its column.
#include "retyped.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>

#include "mapping/words.h"
#include "nearstone/options.h"

namespace nearstone::python {
namespace {

using enum AttributeType;

std::string text_of(const Value& value) {
  switch (type_of(value)) {
    case integer: return fmt::to_string(std::get<std::int64_t>(value));
    case real: return fmt::to_string(std::get<double>(value));
    case boolean: return fmt::to_string(std::get<bool>(value));
    case timestamp: return to_string(std::get<Timestamp>(value));
    case string: return std::get<std::string>(value);
    default: return fmt::format("[{}]", fmt::join(std::get<std::vector<std::string>>(value), ", "));
  }
}

template <class Number>
std::optional<Value> parsed(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return number;
}

std::optional<Value> from_number(const Value& number, AttributeType type, bool is_stated) {
  const auto* whole = std::get_if<std::int64_t>(&number);
  const double size = whole ? static_cast<double>(*whole) : std::get<double>(number);
  if (type == boolean && (size == 0 || size == 1)) return size == 1;
  if (type != integer && type != real) return {};
  if (!is_stated || type == type_of(number)) return number;
  if (type == real) return size;
  if (std::abs(size) > 0x1p53 || size != std::trunc(size)) return {};
  return static_cast<std::int64_t>(size);
}

std::optional<Value> from_text(std::string_view text, AttributeType type, bool is_stated) {
  if (text.empty()) return Value();
  if (type == timestamp) return parse_timestamp(text);
  if (type == boolean) {
    const std::string word = mapping::folded(text);
    if (word == "true" || word == "false") return word == "true";
  }
  std::optional<Value> number = parsed<std::int64_t>(text);
  if (!number) number = parsed<double>(text);
  return number ? from_number(*number, type, is_stated) : std::nullopt;
}

std::optional<Value> converted(const Value& value, AttributeType type, bool is_stated) {
  const AttributeType given = type_of(value);
  if (type == string && given != list) return text_of(value);
  if (given == integer || given == real) return from_number(value, type, is_stated);
  if (given != string) return {};
  return from_text(mapping::trimmed(std::get<std::string>(value)), type, is_stated);
}

}  // namespace

Value retyped(Value value, AttributeType type, bool is_stated) {
  const AttributeType given = type_of(value);
  if (type == AttributeType::null || given == AttributeType::null || given == type) return value;
  if (std::optional<Value> result = converted(value, type, is_stated)) return std::move(*result);
  throw Error(Errc::invalid_value,
              fmt::format("the {} {} is no {}{}, as {}; convert or correct the column",
                          name_of(given), mapping::in_quotes(text_of(value)), name_of(type),
                          type == timestamp ? " such as 2024-03-01T14:30" : "",
                          is_stated ? "types= asks" : "the index has it"));
}

}  // namespace nearstone::python
