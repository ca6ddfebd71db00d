// Reads numbers, and lists of them, from text.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "input/formatted_number.h"
#include "input/place.h"

namespace nearstone::cli {

// Empty unless the whole text is one number. NaN and infinity count as numbers.
std::optional<double> parse_number(std::string_view text, char decimal_mark = '.');

// Empty unless the text is all digits and fits.
inline std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return {};
  return value;
}

bool is_digits(std::string_view text);

// For digits: whether reading them as a number would lose some.
inline bool has_leading_zero(std::string_view digits) {
  return digits.size() > 1 && digits.front() == '0';
}

// An integer as pandas writes one that has passed through a float: "12.0" gives "12". Any other
// text, and a number long enough to have been rounded on the way, is returned as it is.
std::string_view without_zero_fraction(std::string_view text);

// Like parse_number, but also as a spreadsheet shows it.
std::optional<double> parse_cell(std::string_view text, NumberStyle style);

// A finite number, or a failure at `place`.
double read_value(std::string_view text, NumberStyle style, const Place& place);

enum class Infinities : std::uint8_t { refused, allowed };

// Appends the values of "[1, 2, 3]", "{1,2,3}", "(1, 2, 3)", "1,2,3" or "1 2 3".
void read_list(std::string_view text, std::vector<double>& values, const Place& place,
               Infinities infinities = Infinities::refused);

// Whether the text starts like a list of numbers. One number without brackets is no list.
bool resembles_list(std::string_view text);

}  // namespace nearstone::cli
