// Reads the values of options. Each function throws an Error that says what it expected.
#include "option_values.h"

#include <fmt/core.h>

#include <cmath>

#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {

void refuse_option(std::string_view text, std::string_view expected) {
  throw Error(Errc::invalid_argument,
              fmt::format("expected {}, but got {}", expected, in_quotes(text)));
}

std::uint64_t to_whole(std::string_view text) {
  const auto number = parse_unsigned(text);
  if (!number) refuse_option(text, "a whole number");
  return *number;
}

std::uint64_t to_positive(std::string_view text) {
  const std::uint64_t number = parse_unsigned(text).value_or(0);
  if (number == 0) refuse_option(text, "a whole number from 1 up");
  return number;
}

double to_real(std::string_view text) {
  const auto number = parse_number(text);
  if (!number || std::isnan(*number)) refuse_option(text, "a number such as 0.5");
  return *number;
}

std::vector<double> to_corner(std::string_view text) {
  std::vector<double> values;
  read_list(text, values, {.file = in_quotes(text)}, Infinities::allowed);
  if (values.empty()) refuse_option(text, "numbers such as -1,2,3");
  return values;
}

std::vector<std::string> to_names(std::string_view text) {
  std::vector<std::string> names;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    names.emplace_back(trimmed(text.substr(start, end - start)));
    if (names.back().empty()) refuse_option(text, "names such as a,b,c");
    start = end + 1;
  }
  return names;
}

RowFormat to_output_format(std::string_view text) {
  if (folded(text) == "table") return RowFormat::table;
  if (folded(text) == "csv") return RowFormat::csv;
  if (folded(text) == "jsonl") return RowFormat::jsonl;
  refuse_option(text, "table, csv or jsonl");
}

}  // namespace nearstone::cli
