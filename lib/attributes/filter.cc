#include "lib/attributes/filter.h"

#include <fmt/format.h>

#include "lib/attributes/keys.h"

namespace nearstone::attributes {

bool Filter::passes(std::optional<Cell> cell) const {
  if (!cell || kind == Kind::missing) return !cell && kind == Kind::missing;
  bool is_inside = false;
  cell->for_each_scalar([&](Cell one) {
    const std::string key = full_key_of(one);
    const auto after = std::ranges::upper_bound(ranges, key, {}, &KeyRange::low);
    is_inside |= after != ranges.begin() && (!after[-1].high || key < after[-1].high);
  });
  return is_inside == (kind == Kind::inside);
}

bool Filter::matches(Bytes record) const {
  const auto does_match = [&](const Filter& part) { return part.matches(record); };
  if (kind == Kind::all_of) return std::ranges::all_of(parts, does_match);
  if (kind == Kind::any_of) return std::ranges::any_of(parts, does_match);
  return passes(find_field(record, field));
}

std::string describe_unknown(Bytes name, const storage::Schema& schema) {
  constexpr std::size_t most = 50;
  std::vector<Bytes> known;
  known.reserve(schema.fields.size());
  for (const storage::Field& field : schema.fields) known.emplace_back(field.name);
  if (known.empty()) return fmt::format("there is no attribute {:?}, as the index has none", name);
  const std::size_t listed = std::min(known.size(), most);
  return fmt::format(
      "there is no attribute {:?}; the index has {:?}{}", name,
      fmt::join(std::span(known).first(listed), ", "),
      listed < known.size() ? fmt::format(" and {} more", known.size() - listed) : "");
}

}  // namespace nearstone::attributes
