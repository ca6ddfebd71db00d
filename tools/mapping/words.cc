// Compares names, and puts them into messages.
#include "mapping/words.h"

#include <fmt/core.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/utf8.h>

namespace nearstone::mapping {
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

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace nearstone::mapping
