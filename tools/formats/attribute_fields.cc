// Gives each attribute a field of its own in rows that have other fields too.
#include "formats/attribute_fields.h"

#include <algorithm>
#include <utility>

namespace nearstone::formats {

std::string in_lower_case(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

AttributeFields::AttributeFields(std::span<const AttributeInfo> known,
                                 std::span<const std::string> show) {
  const auto add = [&](const std::string& name) {
    if (positions_.emplace(in_lower_case(name), names_.size()).second) names_.push_back(name);
  };
  for (const std::string& name : show) {
    if (name == "*") {
      for (const AttributeInfo& attribute : known) add(attribute.name);
    } else {
      add(name);
    }
  }
  for (const AttributeInfo& attribute : known) {
    const auto shown = positions_.find(in_lower_case(attribute.name));
    if (shown != positions_.end()) names_[shown->second] = attribute.name;
  }
}

std::vector<std::string> AttributeFields::fields_beside(std::span<const std::string> taken) const {
  std::vector<std::string> fields = names_;
  for (std::string& field : fields) {
    if (field.starts_with(attribute_prefix) ||
        std::ranges::count(taken, in_lower_case(field)) > 0) {
      field.insert(0, attribute_prefix);
    }
  }
  return fields;
}

std::span<const Value> AttributeFields::values_of(const Attributes& attributes) {
  values_.clear();
  values_.resize(names_.size());
  std::size_t next = 0;  // Most items have their attributes in the same order.
  for (auto& [name, value] : attributes.entries()) {
    if (next == names_.size() || names_[next] != name) {
      const auto shown = positions_.find(in_lower_case(name));
      if (shown == positions_.end()) continue;
      next = shown->second;
    }
    values_[next++] = std::move(value);
  }
  return values_;
}

}  // namespace nearstone::formats
