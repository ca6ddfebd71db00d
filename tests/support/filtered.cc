#include "tests/support/filtered.h"

namespace nearstone::test {

Items with_facts(Items items, std::uint64_t seed) {
  Dice dice(seed);
  for (Item& item : items) item.attributes = draw_attributes(dice);
  return items;
}

Items matching(Items items, const Filter& filter) {
  std::erase_if(items, [&](const Item& item) { return !filter.keeps(item.attributes); });
  std::ranges::sort(items, {}, &Item::id);
  return items;
}

std::size_t check_counts(const Index& index, const Items& items, std::size_t filters,
                         std::uint64_t seed) {
  Dice dice(seed);
  std::size_t telling = 0;
  for (std::size_t number = 0; number < filters; ++number) {
    const Filter filter = draw_filter(dice);
    CAPTURE(seed, number, filter);
    const std::uint64_t count = std::ranges::count_if(
        items, [&](const Item& item) { return filter.keeps(item.attributes); });
    REQUIRE(index.count_where(filter.where) == count);
    if (number % 16 == 0) require_same(exported(index, filter.where), matching(items, filter));
    telling += count > 0 && count < items.size() ? 1 : 0;
  }
  return telling;
}

void check_with_filters(const Index& index, const Settings& space, const Items& items) {
  check_holds(index, space, items);
  check_counts(index, items, 16, items.size());
  if (items.empty()) return;
  const Dataset data(space, items);
  const Hits complete = data.complete_answer(index, data, 0);
  Dice dice(items.size());
  for (int i = 0; i < 3; ++i) {
    const Filter filter = draw_filter(dice);
    CAPTURE(filter);
    const SearchOptions options{.k = 50, .exact = true, .where = filter.where, .show = {"*"}};
    require_same(index.search(data[0], options),
                 part_of(sifted(complete, data, filter, options.show), options));
  }
}

Hits sifted(const Hits& complete, const Dataset& data, const Filter& filter, const Strings& show) {
  Hits hits;
  for (const Hit& hit : complete) {
    const Attributes& all = data.items[data.row_of(hit.id)].attributes;
    if (filter.keeps(all)) hits.push_back({hit.id, hit.distance, shown(all, show)});
  }
  return hits;
}

Attributes shown(const Attributes& all, const Strings& show) {
  if (show == Strings{"*"}) return all;
  Attributes some;
  for (const std::string& name : show) some.add(name, all[name]);
  return some;
}

}  // namespace nearstone::test
