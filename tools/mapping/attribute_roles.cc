// Decides whether a column that has no other role is an attribute, and under which name.
#include "mapping/attribute_roles.h"

#include <fmt/core.h>

#include "formats/attribute_fields.h"
#include "mapping/words.h"

namespace nearstone::mapping {
namespace {

std::string key_of(std::string_view column) { return folded(formats::attribute_in_field(column)); }

}  // namespace

AttributeChooser::AttributeChooser(const Options& options, const Target& target)
    : option_(options.spell("attributes")) {
  for (const auto& [name, type] : options.types) stated_[key_of(name)] = type;
  for (const AttributeInfo& known : target.attributes) known_.emplace(folded(known.name), known);
  if (options.attributes) {
    takes_ = Takes::listed;
    for (const std::string& name : *options.attributes) listed_.insert(key_of(name));
  } else if (target.purpose == Purpose::items && target.mapping && target.mapping->attributes) {
    // What an update has brought since the build must survive an export and an add.
    takes_ = Takes::claimed;
    for (const std::string& name : *target.mapping->attributes) listed_.insert(key_of(name));
  }
  if (target.purpose == Purpose::queries) takes_ = Takes::none;
}

bool AttributeChooser::claims(std::string_view column) const {
  if (formats::attribute_in_field(column) != column) return true;
  const std::string name = key_of(column);
  return stated_.contains(name) || known_.contains(name) || listed_.contains(name);
}

bool AttributeChooser::lists(std::string_view column) const {
  return !listed_.empty() && listed_.contains(key_of(column));
}

AttributeType AttributeChooser::stated_type(std::string_view column) const {
  const auto stated = stated_.find(key_of(column));
  return stated == stated_.end() ? AttributeType::null : stated->second;
}

std::optional<AttributeRole> AttributeChooser::choose(std::string_view column,
                                                      const Place& place) const {
  const std::string name = key_of(column);
  if (takes_ == Takes::none || (takes_ == Takes::listed && !lists(column)) ||
      (takes_ == Takes::claimed && !claims(column))) {
    return {};
  }
  column = formats::attribute_in_field(column);
  if (column.empty() || column.size() > max_attribute_name_bytes) {
    place.fail(fmt::format(
        "the name {} has {}, but that of an attribute has 1 to {}; rename it, or list the others "
        "in {}",
        in_quotes(column), counted(column.size(), "byte"), max_attribute_name_bytes, option_));
  }
  AttributeRole role{std::string(column)};
  for (auto [known, end] = known_.equal_range(name); known != end; ++known) {
    role = {known->second.name, known->second.type};
    if (role.name == column) break;
  }
  if (const auto stated = stated_.find(name); stated != stated_.end()) role.type = stated->second;
  return role;
}

}  // namespace nearstone::mapping
