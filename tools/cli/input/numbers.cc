// Reads numbers, and lists of them, from text.
#include "input/numbers.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "nearstone/values.h"
#include "words.h"

namespace nearstone::cli {
namespace {

// Takes the number that `text` starts with off it.
bool take_number(std::string_view& text, char decimal_mark, double& value) {
  const char* start = text.data();
  if (text.starts_with('+') && !text.starts_with("+-")) ++start;
  const fast_float::parse_options format(fast_float::chars_format::general, decimal_mark);
  const auto [end, error] =
      fast_float::from_chars_advanced(start, text.data() + text.size(), value, format);
  // Out of range, the value is zero or infinity, which is what rounding gives.
  if (error == std::errc::invalid_argument) return false;
  text.remove_prefix(end - text.data());
  return true;
}

// NumPy breaks a long list over several lines.
void skip_space(std::string_view& text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t' || text.front() == '\n')) {
    text.remove_prefix(1);
  }
}

bool strip_brackets(std::string_view& text) {
  text = trimmed(text);
  for (const std::string_view pair : {"[]", "{}", "()"}) {
    if (text.starts_with(pair.front()) && text.ends_with(pair.back())) {
      text = text.substr(1, text.size() - 2);
      return true;
    }
  }
  return false;
}

std::string fault_of(std::string_view text, char decimal_mark) {
  if (trimmed(text).empty()) return "the value is empty";
  if (parse_number(text, decimal_mark)) return in_quotes(text) + " is not a finite number";
  return in_quotes(text) + " is not a number";
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal_mark) {
  text = trimmed(text);
  double value = 0;
  if (!take_number(text, decimal_mark, value) || !text.empty()) return {};
  return value;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return {};
  return value;
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

double read_value(std::string_view text, char decimal_mark, const Place& place) {
  const std::optional<double> value = parse_number(text, decimal_mark);
  if (value && std::isfinite(*value)) return *value;
  const char other_mark = decimal_mark == '.' ? ',' : '.';
  if (!value && parse_number(text, other_mark)) {
    place.fail(
        fmt::format("the '{0}' in {1} may mark decimals or thousands; pass "
                    "--decimal-mark {0} if it marks decimals throughout, or else remove it",
                    other_mark, in_quotes(text)));
  }
  place.fail(fault_of(text, decimal_mark));
}

void read_list(std::string_view text, std::vector<double>& values, const Place& place) {
  strip_brackets(text);
  const bool has_commas = text.find(',') != std::string_view::npos;
  skip_space(text);
  bool more = !text.empty();
  for (std::size_t position = 0; more; ++position) {
    if (position == max_dimensions) {
      place.fail(fmt::format("a vector has more than {} values, the limit", max_dimensions));
    }
    const std::string_view start = text;
    double value = 0;
    const bool finite = take_number(text, '.', value) && std::isfinite(value);
    const std::size_t after_number = text.size();
    skip_space(text);
    more = !text.empty();
    const bool separated = !more || (has_commas ? text.front() == ',' : text.size() < after_number);
    if (!finite || !separated) {
      const std::string_view word =
          start.substr(0, start.find_first_of(has_commas ? "," : " \t\n"));
      place.fail(
          fmt::format("at position {} (counting from 0), {}", position, fault_of(word, '.')));
    }
    values.push_back(value);
    if (more && has_commas) {
      text.remove_prefix(1);
      skip_space(text);
    }
  }
}

bool resembles_list(std::string_view text) {
  const bool has_brackets = strip_brackets(text);
  double value = 0;
  std::size_t count = 0;
  for (skip_space(text); count < 4 && take_number(text, '.', value); skip_space(text)) {
    ++count;
    if (text.starts_with(',')) {
      text.remove_prefix(1);
    } else if (text.find_first_of(" \t\n") != 0) {
      if (!text.empty()) return false;
    }
  }
  return (count == 4 || text.empty()) && count >= (has_brackets ? 1 : 2);
}

}  // namespace nearstone::cli
