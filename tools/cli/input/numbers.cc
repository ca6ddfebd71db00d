// Reads numbers, and lists of them, from text.
#include "input/numbers.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "input/cell_values.h"
#include "input/formatted_number.h"
#include "nearstone/values.h"
#include "words.h"

namespace nearstone::cli {
namespace {

// Takes the number that `text` starts with off it.
bool take_number(std::string_view& text, char decimal_mark, double& value) {
  if (text.empty()) return false;
  // Signs come at random, so they are taken without the branch that the parser would mispredict.
  const auto minus = static_cast<std::uint64_t>(text.front() == '-');
  const char* start = text.data() + minus + static_cast<std::uint64_t>(text.front() == '+');
  if (start == text.end() || *start == '-') return false;
  const fast_float::parse_options format(fast_float::chars_format::general, decimal_mark);
  const auto [end, error] = fast_float::from_chars_advanced(start, text.end(), value, format);
  // Out of range, the value is zero or infinity, which is what rounding gives.
  if (error == std::errc::invalid_argument) return false;
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | (minus << 63U));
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

// Some programs write the numbers of a list as strings.
bool take_quoted_number(std::string_view& text, double& value) {
  const std::string_view quote = text.substr(0, 1);
  if (quote != "\"" && quote != "'") return false;
  text.remove_prefix(1);
  if (!take_number(text, '.', value) || !text.starts_with(quote)) return false;
  text.remove_prefix(1);
  return true;
}

// Says why `text` is not a finite number.
std::string fault_of(std::string_view text, char decimal_mark) {
  if (trimmed(text).empty()) return "the value is empty";
  if (parse_number(text, decimal_mark)) return in_quotes(text) + " is not a finite number";
  return in_quotes(text) + " is not a number";
}

[[gnu::noinline]] double read_unusual_value(std::string_view text, NumberStyle style,
                                            const Place& place) {
  const std::optional<double> value = parse_cell(text, style);
  if (value && std::isfinite(*value)) return *value;
  const char mark = style.decimal_mark;
  if (!value && parse_cell(text, {mark, true})) {
    place.fail(
        fmt::format("the '{0}' in {1} may mark decimals or thousands; pass --decimal-mark {0} "
                    "for decimals, or --decimal-mark {2} for thousands",
                    other_mark(mark), in_quotes(text), mark));
  }
  if (value || !parse_cell(text, {other_mark(mark), true})) {
    place.fail(fault_of(text, mark) +
               (!value && is_decorated_number(text)
                    ? "; write it plainly, or name the columns of the vector in --columns"
                    : ""));
  }
  place.fail(
      fmt::format("{} is not a number with the decimal mark '{}'; correct it, or pass "
                  "--decimal-mark {} if that is used throughout",
                  in_quotes(text), mark, other_mark(mark)));
}

[[noreturn, gnu::noinline]] void refuse_list(std::string_view word, std::size_t position,
                                             const Place& place) {
  if (position == max_dimensions) {
    place.fail(fmt::format("a vector has more than {} values, the limit", max_dimensions));
  }
  place.fail(fmt::format("at position {} (counting from 0), {}", position, fault_of(word, '.')));
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal_mark) {
  text = trimmed(text);
  double value = 0;
  if (!take_number(text, decimal_mark, value) || !text.empty()) return {};
  return value;
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

std::string_view without_zero_fraction(std::string_view text) {
  constexpr std::size_t exact_digits = 15;
  const std::size_t point = text.find('.');
  const bool whole = point <= exact_digits && text.find_last_not_of('0') == point;
  return whole ? text.substr(0, point) : text;
}

std::optional<double> parse_cell(std::string_view text, NumberStyle style) {
  if (const auto value = parse_number(text, style.decimal_mark)) return value;
  return parse_number(unformatted(trimmed(text), style), style.decimal_mark);
}

// This and read_list run for every value of a file, so the parser is inlined into them.
[[gnu::flatten]] double read_value(std::string_view text, NumberStyle style, const Place& place) {
  std::string_view rest = text;
  double value = 0;
  if (take_number(rest, style.decimal_mark, value) && rest.empty() && std::isfinite(value))
    return value;
  return read_unusual_value(text, style, place);
}

[[gnu::flatten]] void read_list(std::string_view text, std::vector<double>& values,
                                const Place& place, Infinities infinities) {
  strip_brackets(text);
  const bool has_commas = text.find(',') != std::string_view::npos;
  skip_space(text);
  bool more = !text.empty();
  for (std::size_t position = 0; more; ++position) {
    const std::string_view start = text;
    double value = 0;
    const bool taken = take_number(text, '.', value) || take_quoted_number(text, value);
    const std::size_t after_number = text.size();
    skip_space(text);
    more = !text.empty();
    const bool separated = !more || (has_commas ? text.front() == ',' : text.size() < after_number);
    const bool allowed =
        std::isfinite(value) || (infinities == Infinities::allowed && std::isinf(value));
    if (!taken || !allowed || !separated || position == max_dimensions) {
      refuse_list(start.substr(0, start.find_first_of(has_commas ? "," : " \t\n")), position,
                  place);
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
