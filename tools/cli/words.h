// Small operations on text.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "mapping/words.h"

namespace nearstone::cli {

using mapping::as_argument;
using mapping::counted;
using mapping::folded;
using mapping::in_quotes;
using mapping::listed;
using mapping::trimmed;

inline constexpr std::string_view digit_characters = "0123456789";

// Takes off the text the first of the prefixes that it starts with, if any.
bool take_any(std::string_view& text, std::initializer_list<std::string_view> prefixes);

// Takes off the text the digits that it starts with.
std::string_view take_digits(std::string_view& text);

// "78.8 KiB", "1.5 GiB".
std::string readable_size(std::uint64_t bytes);

}  // namespace nearstone::cli
