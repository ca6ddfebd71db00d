// The attributes that --show adds to each row of results.
#include "commands/shown.h"

#include <algorithm>
#include <iterator>

namespace nearstone::cli {
namespace {

bool knows(std::span<const AttributeInfo> known, const std::string& name) {
  return std::ranges::count(known, formats::in_lower_case(name), [](const AttributeInfo& one) {
           return formats::in_lower_case(one.name);
         }) > 0;
}

formats::AttributeFields fields_of_side(const Index& index, const Index& opposite,
                                        std::span<const std::string> show) {
  const std::vector<AttributeInfo> here = index.attributes();
  const std::vector<AttributeInfo> there = opposite.attributes();
  std::vector<std::string> names;
  std::ranges::copy_if(show, std::back_inserter(names), [&](const std::string& name) {
    return name == "*" || knows(here, name) || !knows(there, name);
  });
  return {here, names};
}

// One item's strings and lists may take max_attribute_bytes.
std::size_t ids_at_once(const Index& index, std::span<const std::string> names) {
  constexpr std::size_t values_at_once = 4096;
  const bool may_be_long = std::ranges::any_of(index.attributes(), [&](const AttributeInfo& known) {
    return known.type >= AttributeType::string && std::ranges::count(names, known.name) > 0;
  });
  return may_be_long ? 1 : 1 + values_at_once / (1 + names.size());
}

}  // namespace

Fields ShownOfHits::after(Fields own) const {
  std::ranges::move(attributes_.fields_beside(own), std::back_inserter(own));
  return own;
}

void ShownOfHits::print(ResultWriter& out, const Results& part, std::size_t hit) {
  if (!attributes_.names().empty()) out.attributes(attributes_.values_of(part.attributes[hit]));
}

ShownOfSide::ShownOfSide(const Index& index, const Index& opposite,
                         std::span<const std::string> show)
    : index_(index),
      attributes_(fields_of_side(index, opposite, show)),
      most_ids_(ids_at_once(index, attributes_.names())) {
  // An unknown name is refused before the work begins, and also if no pair is found.
  if (!attributes_.names().empty()) found_ = index.attributes_of({}, attributes_.names());
}

void ShownOfSide::add_fields(const std::string& side, Fields& fields) const {
  for (const std::string& name : attributes_.names()) fields.push_back((side + '.').append(name));
}

void ShownOfSide::look_up(std::span<const Id> ids) {
  if (attributes_.names().empty() || std::ranges::equal(ids, ids_)) return;
  found_.clear();
  found_ = index_.attributes_of(ids, attributes_.names());
  ids_.assign(ids.begin(), ids.end());
}

void ShownOfSide::print(ResultWriter& out, std::size_t position) {
  if (!attributes_.names().empty()) out.attributes(attributes_.values_of(found_[position]));
}

}  // namespace nearstone::cli
