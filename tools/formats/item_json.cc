// Writes values as the JSON that `add` and `build` read back unchanged.
#include "formats/item_json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <variant>
#include <vector>

#include "formats/escape.h"
#include "nearstone/options.h"

namespace nearstone::formats {
namespace {

template <class Number>
void append_number(std::string& out, Number value) {
  std::array<char, longest_number> digits;
  out.append(digits.data(), write_number(digits.data(), value));
}

// Readers take text to float64 and only then to float32. For ±7.038531e-26 that rounds to a
// neighbour, so the result is checked. Most numbers need no check: with at most 11 decimals, one is
// either halfway between two float32, or at least 2^-25 * 5^-11 of itself away from there, which
// float64 still tells apart.
char* write_float32(char* out, double value) {
  char* end = write_number(out, static_cast<float>(value));
  if (std::abs(value) >= 1e-3 && std::abs(value) < 1e15) return end;
  double read_back = value;
  std::from_chars(out, end, read_back);
  if (static_cast<float>(read_back) == static_cast<float>(value)) return end;
  return fmt::format_to(out, "{:.8g}", value);
}

char* write_element(char* out, double value, ValueType stored_type) {
  switch (stored_type) {
    case ValueType::float64: return write_number(out, value);
    case ValueType::float32:
    // As float32 too, so that it reads back the same whatever --type is given.
    case ValueType::float16: return write_float32(out, value);
    default: return write_number(out, static_cast<int>(value));
  }
}

void append_token(std::string& out, const Token& token) {
  if (const auto* number = std::get_if<std::int64_t>(&token)) append_number(out, *number);
  if (const auto* word = std::get_if<std::string>(&token)) append_json_string(out, *word);
}

// The keys of an object are strings, and most of its readers keep only one of each.
bool can_be_keys(std::span<const Token> tokens) {
  std::vector<std::string_view> keys;
  for (const Token& token : tokens) {
    const auto* word = std::get_if<std::string>(&token);
    if (word == nullptr) return false;
    keys.emplace_back(*word);
  }
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) == keys.end();
}

void append_tokens(std::string& out, const Item& item, bool is_weighted) {
  const bool as_object = is_weighted && can_be_keys(item.set);
  const bool as_pairs = is_weighted && !as_object;
  out += as_object ? '{' : '[';
  for (std::size_t i = 0; i < item.set.size(); ++i) {
    if (i > 0) out += ',';
    if (as_pairs) out += '[';
    append_token(out, item.set[i]);
    if (is_weighted) append_number(out += as_object ? ':' : ',', item.weights[i]);
    if (as_pairs) out += ']';
  }
  out += as_object ? '}' : ']';
}

}  // namespace

std::string_view field_of(ValueType type) { return is_document(type) ? name_of(type) : "vector"; }

void append_vector(std::string& out, std::span<const double> values, ValueType stored_type) {
  const std::size_t start = out.size();
  out.resize(start + values.size() * longest_number + 2);
  char* end = &out[start];
  *end++ = '[';
  for (const double& value : values) {
    if (&value != values.data()) *end++ = ',';
    end = write_element(end, value, stored_type);
  }
  *end++ = ']';
  out.resize(end - out.data());
}

void append_value(std::string& out, const Item& item, ValueType stored_type) {
  if (stored_type == ValueType::text) {
    append_json_string(out, item.text);
  } else if (is_document(stored_type)) {
    append_tokens(out, item, stored_type == ValueType::weights);
  } else {
    append_vector(out, item.vector, stored_type);
  }
}

void append_list(std::string& out, std::span<const std::string> texts) {
  out += '[';
  for (const std::string& text : texts) {
    if (&text != texts.data()) out += ',';
    append_json_string(out, text);
  }
  out += ']';
}

}  // namespace nearstone::formats
