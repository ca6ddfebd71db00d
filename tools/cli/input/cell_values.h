// Reads the numbers and truth values of attributes, which people spell in more ways than they do
// coordinates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "input/formatted_number.h"

namespace nearstone::cli {

struct Quantity {
  double real = 0;                        // Finite.
  std::optional<std::int64_t> integer{};  // If it is written as one, and fits.
  std::string_view unit{};                // A currency's sign, or %.
  bool is_code = false;  // It would lose digits as a number: 007, +4930123456, or 20 of them.
};

// Also takes $1,200.50, 12 % and an accountant's (5.00).
std::optional<Quantity> parse_quantity(std::string_view text, NumberStyle style);

struct Truth {
  bool value = false;
  std::size_t pair = 0;   // Tells yes and no from y and n, and so on.
  bool is_plain = false;  // The word means nothing else, unlike N, F and NO.
};

// In any letter case.
std::optional<Truth> parse_truth_word(std::string_view text);

// NA, null, -, #DIV/0! and the like.
bool stands_for_missing(std::string_view cell);

// "$5", "12 kg", "(1.5)", "1,234.5" and the like, but not a date, a time or a version.
bool is_decorated_number(std::string_view text);

}  // namespace nearstone::cli
