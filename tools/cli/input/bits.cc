// Reads bit vectors from text.
#include "input/bits.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "input/numbers.h"
#include "nearstone/values.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::string_view list_punctuation = "[]{}(), \t\n";
constexpr std::uint8_t no_digit = 16;

constexpr auto digit_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(no_digit);
  for (std::uint8_t value = 0; value < no_digit; ++value) {
    values["0123456789abcdef"[value]] = values["0123456789ABCDEF"[value]] = value;
  }
  return values;
}();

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
  std::string_view digits = trimmed(text);
  const bool has_prefix = take_any(digits, {"0x", "0X"});
  if (digits.empty()) place.fail("the value is empty");
  const bool is_binary = !has_prefix && digits.size() == dimensions &&
                         digits.find_first_not_of("01") == std::string_view::npos;
  const std::size_t digit_bits = is_binary ? 1 : 4;
  const std::size_t start = packed.size();
  packed.resize(start + size_of(ValueType::bits, digits.size() * digit_bits));
  std::size_t bits = 0;
  for (const char digit : digits) {
    const std::uint8_t value = digit_values[static_cast<unsigned char>(digit)];
    if (value == no_digit) place.fail(fmt::format("{} is not a hex string", in_quotes(text)));
    packed[start + bits / 8] |= std::byte{value} << (8 - digit_bits - bits % 8);
    bits += digit_bits;
  }
  return bits;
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
