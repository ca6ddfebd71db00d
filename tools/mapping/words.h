// Compares names, and puts them into messages.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace nearstone::mapping {

// Without the spaces and tabs at either end.
inline std::string_view trimmed(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

// Equal for names that differ only in letter case or in how their accents are encoded.
std::string folded(std::string_view name);

// In quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

// As it would be typed in a shell.
std::string as_argument(std::string_view text);

// "a, b, c", with the middle of a long list left out.
std::string listed(std::span<const std::string> names);

// "1 row", "2 rows".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace nearstone::mapping
