// Reads the numbers and truth values of attributes.
#include "input/cell_values.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr auto units = std::to_array<std::string_view>({"$", "€", "£", "¥", "₹", "%"});

std::string_view take_unit(std::string_view& text) {
  for (const std::string_view unit : units) {
    if (take_any(text, {unit})) {
      while (take_any(text, {" ", "\u00A0"})) continue;
      return unit;
    }
    if (text.ends_with(unit)) {
      text = trimmed(text.substr(0, text.size() - unit.size()));
      for (const std::string_view space : {"\u00A0", "\u202F"}) {
        if (text.ends_with(space)) text.remove_suffix(space.size());
      }
      return unit;
    }
  }
  return {};
}

std::optional<Quantity> parse_plain(std::string_view text, char decimal_mark) {
  constexpr std::size_t shortest_phone_number = 7;
  const bool has_plus = text.starts_with('+');
  const std::string_view digits = text.substr(has_plus || text.starts_with('-') ? 1 : 0);
  if (is_digits(digits)) {
    const bool is_code =
        has_leading_zero(digits) || (has_plus && digits.size() >= shortest_phone_number);
    std::int64_t integer = 0;
    if (std::from_chars(has_plus ? digits.begin() : text.begin(), text.end(), integer).ec ==
        std::errc()) {
      return Quantity{static_cast<double>(integer), integer, {}, is_code};
    }
  }
  const std::optional<double> real = parse_number(text, decimal_mark);
  if (!real || !std::isfinite(*real)) return {};
  return Quantity{.real = *real, .is_code = is_digits(digits)};
}

}  // namespace

std::optional<Quantity> parse_quantity(std::string_view text, NumberStyle style) {
  constexpr std::size_t longest_formatted = 64;
  if (const auto usual = parse_plain(text, style.decimal_mark)) return usual;
  if (text.size() > longest_formatted) return {};
  const bool in_brackets = text.starts_with('(') && text.ends_with(')');
  if (in_brackets) text = text.substr(1, text.size() - 2);
  const bool is_negative = in_brackets || take_any(text, {"-", "−"});
  const std::string_view unit = take_unit(text);
  const std::string plain = std::string(is_negative ? 1 : 0, '-').append(unformatted(text, style));
  std::optional<Quantity> quantity = parse_plain(plain, style.decimal_mark);
  // (2019) is a year or a note.
  if (!quantity || (in_brackets && unit.empty() && is_digits(text))) return {};
  quantity->unit = unit;
  return quantity;
}

std::optional<Truth> parse_truth_word(std::string_view text) {
  // Spreadsheets save truth values in the language of their user.
  static constexpr auto words =
      std::to_array<std::string_view>({"false", "true", "falsch", "wahr", "faux", "vrai", "falso",
                                       "verdadero", "no", "yes", "n", "y", "f", "t"});
  constexpr std::size_t plain_words = 8;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].size() == text.size() &&
        strncasecmp(words[i].begin(), text.begin(), text.size()) == 0) {
      return Truth{i % 2 == 1, i / 2, i < plain_words || words[i] == "yes"};
    }
  }
  return {};
}

bool is_decorated_number(std::string_view text) {
  while (take_any(text, {"$", "€", "£", "¥", "(", "[", "<", ">", "-", "−", "+", " "})) continue;
  if (take_digits(text).empty()) return false;
  // Only a group of three digits can be followed by another group.
  while (take_any(text, {".", ",", "'", " ", "\u00A0", "\u202F"}) &&
         take_digits(text).size() == 3) {
  }
  constexpr std::size_t longest_unit = 5;
  return text.size() <= longest_unit && text.find_first_of(digit_characters) == std::string::npos;
}

bool stands_for_missing(std::string_view cell) {
  static constexpr auto markers =
      std::to_array<std::string_view>({"-", "?", ".", "NA", "N/A", "n/a", "na", "NULL", "null",
                                       "None", "\\N", "#N/A", "NaN", "nan", "<NA>", "NaT"});
  const bool spreadsheet_error = cell.starts_with('#') && cell.ends_with('!');
  return spreadsheet_error || std::ranges::count(markers, cell) > 0;
}

}  // namespace nearstone::cli
