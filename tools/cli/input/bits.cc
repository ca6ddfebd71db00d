// Reads bit vectors from text.
#include "input/bits.h"

#include <fmt/core.h>

#include <algorithm>

#include "input/numbers.h"
#include "nearstone/options.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::string_view list_punctuation = "[]{}(), \t\n";

std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(list_punctuation), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(list_punctuation));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace

std::optional<bool> parse_truth(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  return {};
}

bool is_one_word(std::string_view text) {
  return trimmed(text).find_first_of(list_punctuation) == std::string_view::npos;
}

std::size_t read_hex(std::string_view text, std::optional<std::size_t> dimensions,
                     std::vector<std::byte>& packed, const Place& place) {
  if (trimmed(text).empty()) place.fail("the value is empty");
  const std::optional<std::size_t> bits = parse_bits(trimmed(text), packed, dimensions);
  if (!bits) place.fail(fmt::format("{} is not a hex string", in_quotes(text)));
  return *bits;
}

void read_bit_list(std::string_view text, std::vector<double>& values, const Place& place) {
  if (std::string_view rest = text; !parse_truth(take_word(rest))) {
    read_list(text, values, place);
    return;
  }
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    const std::optional<bool> truth = parse_truth(word);
    if (!truth) place.fail(fmt::format("{} is neither true nor false", in_quotes(word)));
    values.push_back(*truth ? 1 : 0);
  }
}

}  // namespace nearstone::cli
