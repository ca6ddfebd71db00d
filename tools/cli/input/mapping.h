// The names of the columns that gave an index its ids and values, as the index stores them:
// one JSON object from name to role, with the values in order.
//   {"movieId":"id","x":"value","y":"value"}
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nearstone::cli {

struct Mapping {
  std::optional<std::string> id;
  // One column of lists, or columns of numbers. None if they were taken by position.
  std::vector<std::string> values;
};

std::string encode(const Mapping& mapping);

// For people, and short however many columns there are.
std::string describe(const Mapping& mapping);

// Empty for text that is no mapping, which a program that built the index may have stored.
std::optional<Mapping> decode_mapping(std::string_view text);

}  // namespace nearstone::cli
