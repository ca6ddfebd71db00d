// Writes values as the JSON that `add` and `build` read back unchanged.
//   "vector":[0.1,2]     "text":"..."     "set":["a",7]
//   "weights":{"a":2}    "weights":[["a",2],[7,0.5]]
#pragma once

#include <fmt/compile.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "nearstone/values.h"

namespace nearstone::formats {

inline constexpr std::size_t longest_number = 32;

// fmt's default is the shortest form that reads back as the same value of the same type.
template <class Number>
char* write_number(char* out, Number value) {
  return fmt::format_to(out, FMT_COMPILE("{}"), value);
}

// The name of the field or column that holds such a value: vector, set, weights or text.
std::string_view field_of(ValueType type);

void append_vector(std::string& out, std::span<const double> values, ValueType stored_type);
void append_value(std::string& out, const Item& item, ValueType stored_type);
void append_list(std::string& out, std::span<const std::string> texts);

}  // namespace nearstone::formats
