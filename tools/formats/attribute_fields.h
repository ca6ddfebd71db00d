// Gives each attribute a field of its own in rows that have other fields too.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "nearstone/attributes.h"

namespace nearstone::formats {

// Goes before the name of an attribute that is named like another field, or that starts with this.
inline constexpr std::string_view attribute_prefix = "attribute.";

// The name of the attribute that a field or column holds.
constexpr std::string_view attribute_in_field(std::string_view field) {
  const bool has_prefix = field.starts_with(attribute_prefix) && field != attribute_prefix;
  return field.substr(has_prefix ? attribute_prefix.size() : 0);
}

// Equal for two spellings of one attribute's name.
std::string in_lower_case(std::string_view name);

class AttributeFields {
 public:
  // Those that `show` names, in its order and each once, with "*" for all that are `known`. Names
  // are spelled as they are known; the others are kept, for the index to refuse.
  AttributeFields(std::span<const AttributeInfo> known, std::span<const std::string> show);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // One for each name. `taken` are in lower case.
  [[nodiscard]] std::vector<std::string> fields_beside(std::span<const std::string> taken) const;
  // One for each name. Valid until the next call.
  std::span<const Value> values_of(const Attributes& attributes);

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> positions_;  // By the name in lower case.
  std::vector<Value> values_;
};

}  // namespace nearstone::formats
