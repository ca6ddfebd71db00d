// Numbers as spreadsheets show and save them, such as 1,200.5 or 1.200,5.
#pragma once

#include <string>
#include <string_view>

namespace nearstone::cli {

struct NumberStyle {
  char decimal_mark = '.';
  // Only the user's word makes the other mark in a cell like 1,234 a separator of thousands.
  bool is_stated = false;
};

constexpr char other_mark(char decimal_mark) { return decimal_mark == '.' ? ',' : '.'; }

// With an ASCII minus sign, and without the separators between groups of three digits. Whatever
// else the text has is left in it.
std::string unformatted(std::string_view text, NumberStyle style);

}  // namespace nearstone::cli
