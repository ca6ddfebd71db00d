// The names of the columns that gave an index its items, as the index stores them:
// one JSON object from name to role, with the values in order.
//   {"movieId":"id","x":"value","y":"value"}
// Under haversine the two values have roles of their own, and come in the file's order.
//   {"lon":"longitude","lat":"latitude"}
// If the attributes were chosen by name, they follow, with a mark that all else is left out.
//   {"vector":"value","year":"attribute","*":"unused"}
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nearstone::mapping {

struct Mapping {
  std::optional<std::string> id;
  // One column of lists or documents, or columns of numbers. None if they were taken by position.
  std::vector<std::string> values;
  // Set if those are a latitude and a longitude: whether the file had them the other way round.
  std::optional<bool> longitude_first;
  // Set if only these were to be kept.
  std::optional<std::vector<std::string>> attributes;
};

std::string encode(const Mapping& mapping);

// For people, and short however many columns there are.
// `field` is what the value is called, such as "vector".
std::string describe(const Mapping& mapping, std::string_view field);
std::string describe_values(const Mapping& mapping, std::string_view field);

// Empty for text that is no mapping, which a program that built the index may have stored.
std::optional<Mapping> decode_mapping(std::string_view text);

// The columns of the id and the values in such text. An export keeps attributes off their names.
std::vector<std::string> columns_in(std::string_view text);

}  // namespace nearstone::mapping
