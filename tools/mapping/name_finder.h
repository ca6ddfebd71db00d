// Finds columns by name: as written if there is one, or else in any letter case.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "mapping/place.h"

namespace nearstone::mapping {

class NameFinder {
 public:
  // The names must outlive the finder.
  explicit NameFinder(std::span<const std::string_view> names);

  [[nodiscard]] bool has(std::string_view name) const;
  // Fails at `place` if several columns fit equally well.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name, const Place& place) const;

 private:
  std::span<const std::string_view> names_;
  std::unordered_multimap<std::string, std::size_t> by_folded_name_;
};

}  // namespace nearstone::mapping
