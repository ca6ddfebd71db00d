// Small operations on text.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace nearstone::cli {

// Without the spaces and tabs at either end.
inline std::string_view trimmed(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

inline constexpr std::string_view digit_characters = "0123456789";

// Takes off the text the first of the prefixes that it starts with, if any.
bool take_any(std::string_view& text, std::initializer_list<std::string_view> prefixes);

// Takes off the text the digits that it starts with.
std::string_view take_digits(std::string_view& text);

// Equal for names that differ only in letter case or in how their accents are encoded.
std::string folded(std::string_view name);

// In quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

// As it would be typed in a shell.
std::string as_argument(std::string_view text);

// "a, b, c", with the middle of a long list left out.
std::string listed(std::span<const std::string> names);

// "78.8 KiB", "1.5 GiB".
std::string readable_size(std::uint64_t bytes);

// "1 row", "2 rows".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace nearstone::cli
