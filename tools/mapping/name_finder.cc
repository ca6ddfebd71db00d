// Finds columns by name: as written if there is one, or else in any letter case.
#include "mapping/name_finder.h"

#include <fmt/core.h>

#include <vector>

#include "mapping/words.h"

namespace nearstone::mapping {

NameFinder::NameFinder(std::span<const std::string_view> names) : names_(names) {
  for (std::size_t i = 0; i < names.size(); ++i) by_folded_name_.emplace(folded(names[i]), i);
}

bool NameFinder::has(std::string_view name) const { return by_folded_name_.contains(folded(name)); }

std::optional<std::size_t> NameFinder::find(std::string_view name, const Place& place) const {
  std::vector<std::size_t> alike;
  std::vector<std::size_t> equal;
  for (auto [entry, end] = by_folded_name_.equal_range(folded(name)); entry != end; ++entry) {
    (names_[entry->second] == name ? equal : alike).push_back(entry->second);
  }
  const std::vector<std::size_t>& best = equal.empty() ? alike : equal;
  if (best.empty()) return {};
  if (best.size() > 1) {
    place.fail(fmt::format("{} columns are named {}; give each its own name", best.size(),
                           in_quotes(name)));
  }
  return best.front();
}

}  // namespace nearstone::mapping
