// Small operations on text.
#include "words.h"

#include <fmt/core.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/utf8.h>

namespace nearstone::cli {
namespace {

std::string shortened(std::string_view text) {
  std::size_t length = 60;
  while (length > 0 && length < text.size() && U8_IS_TRAIL(text[length])) --length;
  std::string result;
  // A NUL would cut off the message of an exception.
  for (const char c : text.substr(0, length)) result += c == '\0' ? "\\x00" : std::string(1, c);
  return length < text.size() ? result + "..." : result;
}

}  // namespace

bool take_any(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(digit_characters));
  text.remove_prefix(digits.size());
  return digits;
}

std::string folded(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
  if (normalizer == nullptr) throw std::bad_alloc();
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  normalizer->normalizeUTF8(0, trimmed(name), sink, nullptr, status);
  return result;
}

std::string in_quotes(std::string_view text) { return fmt::format("'{}'", shortened(text)); }

std::string as_argument(std::string_view text) {
  if (text.find_first_of(" \t\n!\"#$&'()*;<>?[\\]`{|}~") == std::string_view::npos) {
    return std::string(text);
  }
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string listed(std::span<const std::string> names) {
  constexpr std::size_t most = 12;
  if (names.size() > most) {
    return fmt::format("{}, ..., {}", listed(names.first(most / 2)), listed(names.last(2)));
  }
  std::string result;
  for (const std::string& name : names) {
    if (&name != names.data()) result += ", ";
    result += shortened(name);
  }
  return result;
}

std::string readable_size(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes) / 1024;
  for (const std::string_view unit : {"KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.1f} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} TiB", size);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace nearstone::cli
