// The attributes that an index knows, and the pages of their postings.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "nearstone/attributes.h"
#include "storage/lists.h"

namespace nearstone::storage {

constexpr char folded(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline bool equal_in_any_case(Bytes a, Bytes b) {
  return a == b || std::ranges::equal(a, b, {}, folded, folded);
}

// An attribute's place in the schema, by which items name it.
using FieldNumber = std::uint16_t;

struct Field {
  std::string name;
  AttributeType type = AttributeType::null;
  std::uint32_t largest = 0;  // No value takes more bytes.
};

class Schema {
 public:
  [[nodiscard]] std::optional<FieldNumber> find(Bytes name) const {
    const auto found = numbers_.find(key_of(name));
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  FieldNumber add(Field field) {
    numbers_.emplace(key_of(field.name), fields.size());
    fields.push_back(std::move(field));
    return fields.size() - 1;
  }

  std::vector<Field> fields;  // Only add() makes more, and no name changes.

 private:
  static std::string key_of(Bytes name) {
    std::string key(name);
    std::ranges::transform(key, key.begin(), folded);
    return key;
  }

  std::unordered_map<std::string, FieldNumber> numbers_;
};

struct Directory {
  // `nowhere` if no row of the chunk has ever had the attribute.
  [[nodiscard]] std::uint32_t page_of(std::size_t field, std::size_t chunk) const {
    return field < pages.size() && chunk < pages[field].size() ? pages[field][chunk] : nowhere;
  }

  void set(std::size_t field, std::size_t chunk, std::uint32_t page) {
    if (field >= pages.size()) pages.resize(field + 1);
    if (chunk >= pages[field].size()) pages[field].resize(chunk + 1, nowhere);
    pages[field][chunk] = page;
  }

  std::vector<std::vector<std::uint32_t>> pages;
};

}  // namespace nearstone::storage
