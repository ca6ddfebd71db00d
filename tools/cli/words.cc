// Small operations on text.
#include "words.h"

#include <fmt/core.h>

namespace nearstone::cli {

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

std::string readable_size(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes) / 1024;
  for (const std::string_view unit : {"KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.1f} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} TiB", size);
}

}  // namespace nearstone::cli
