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
    : index_(index), attributes_(fields_of_side(index, opposite, show)) {
  // An unknown name is refused before the work begins, and also if no pair is found.
  if (!attributes_.names().empty()) (void)index.attributes_of({}, attributes_.names());
}

void ShownOfSide::add_fields(const std::string& side, Fields& fields) const {
  for (const std::string& name : attributes_.names()) fields.push_back((side + '.').append(name));
}

void ShownOfSide::print(ResultWriter& out, const Id& id) {
  if (!attributes_.names().empty()) out.attributes(attributes_.values_of(look_up(id)));
}

const Attributes& ShownOfSide::look_up(const Id& id) {
  constexpr std::size_t most_bytes = std::size_t{2} << 20;
  constexpr std::size_t bytes_per_entry = 128;
  if (const auto known = recent_.find(id); known != recent_.end()) return known->second;
  if (recent_bytes_ > most_bytes) {
    recent_.clear();
    recent_bytes_ = 0;
  }
  Attributes found = std::move(index_.attributes_of({&id, 1}, attributes_.names()).front());
  recent_bytes_ += bytes_per_entry + id.text().size() + found.bytes().size();
  return recent_.emplace(id, std::move(found)).first->second;
}

}  // namespace nearstone::cli
