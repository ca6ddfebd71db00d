// Decides whether a column that has no other role is an attribute, and under which name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "mapping/options.h"
#include "mapping/place.h"
#include "mapping/target.h"

namespace nearstone::mapping {

struct AttributeRole {
  std::string name;  // As the index spells it, if it has it.
  // That of `types`, or else that of the index. Null if the cells decide.
  AttributeType type = AttributeType::null;
};

class AttributeChooser {
 public:
  AttributeChooser() = default;
  // Keeps no reference to its arguments.
  AttributeChooser(const Options& options, const Target& target);

  // Whether an option or the index calls this an attribute, so that it is no value by default.
  [[nodiscard]] bool claims(std::string_view column) const;
  // Whether `attributes` names it, now or when the index was built.
  [[nodiscard]] bool lists(std::string_view column) const;
  // What `types` says of a column, or null.
  [[nodiscard]] AttributeType stated_type(std::string_view column) const;
  // Empty if the column is left out. Fails for a name that no attribute can have.
  [[nodiscard]] std::optional<AttributeRole> choose(std::string_view column,
                                                    const Place& place) const;

 private:
  // All by folded name.
  std::unordered_set<std::string> listed_;
  std::unordered_map<std::string, AttributeType> stated_;
  std::unordered_multimap<std::string, AttributeInfo> known_;
  std::string option_;
  enum class Takes : std::uint8_t { all, claimed, listed, none } takes_ = Takes::all;
};

}  // namespace nearstone::mapping
