// Searches, boxes, joins and dedups with filters, for every kind and family.
#include <numeric>

#include "tests/support/filtered.h"
#include "tests/support/pairs.h"

namespace nearstone::test {
namespace {

// Over one page of postings.
constexpr std::size_t many = 4500;

Dataset facts_in(const Settings& space, const Recipe& recipe) {
  return {space, with_facts(items_for(space, recipe), recipe.seed)};
}

// One that keeps some of the items, and drops some.
Filter telling_filter(const Items& items, Dice& dice, bool is_narrow = false) {
  while (true) {
    Filter filter = is_narrow ? draw_narrow_filter(dice) : draw_filter(dice);
    const std::size_t count = matching(items, filter).size();
    if (count > (is_narrow ? 0 : items.size() / 8) && count < items.size() / 8 * 7) return filter;
  }
}

TEST_CASE("a filter finds the farthest items if only they match, and else nothing") {
  const Settings settings = GENERATE(Settings{}, Settings{.family = Family::learned},
                                     Settings{.family = Family::pstable});
  CAPTURE(settings);
  const Floats values = clustered(10'000, 8, 1);
  const Floats query = clustered(1, 8, 2);
  const Ids farthest =
      ids_of(slice(brute_force(Metric::euclidean, {values, 8}, query, 10'000), 9997, 3));
  std::vector<Attributes> tags(10'000, {{"tag", "common"}});
  for (const Id& id : farthest) tags[id.number()] = {{"tag", "rare"}};
  const TempIndex index({values, 8}, settings, {}, {}, tags);
  CHECK(ids_of(index->search(query, {.k = 10, .where = "tag = 'rare'"})) == farthest);
  CHECK(index->search(query, {.k = 10, .where = "tag = 'none'"}).empty());
}

TEST_CASE("exact filtered searches agree with brute force for every kind and metric") {
  const std::size_t number = GENERATE(range(std::size_t{0}, all_spaces().size()));
  const Settings& space = all_spaces()[number];
  const IdType id_type = number % 2 == 0 ? IdType::uint64 : IdType::string;
  const Dataset data = facts_in(space, {.count = past_exact, .id_type = id_type, .seed = number});
  TempIndex index = data.index();
  if (number % 3 == 0) index.reopen({.memory = least_memory});
  const Hits first = data.complete_answer(*index, data, 0);
  const Hits second = data.complete_answer(*index, data, 1);
  Dice dice(number);
  for (const bool is_narrow : {false, true}) {
    const Filter filter = telling_filter(data.items, dice, is_narrow);
    const Strings show = !is_narrow       ? Strings{}
                         : number % 4 < 2 ? Strings{"*"}
                                          : Strings{"TAGS", "serial"};
    CAPTURE(space, filter, show);
    const SearchOptions shared{.where = filter.where, .show = show};
    Hits kept = sifted(first, data, filter, show);
    check_parts(*index, data.matrix().slice(0, 2), {kept, sifted(second, data, filter, show)},
                shared);
    // The item itself need not match.
    if (!filter.keeps(data.items[0].attributes)) kept.push_back({data.items[0].id, 0});
    check_parts_like(*index, data.items[0].id, kept, shared);
  }
}

TEST_CASE("a filtered search gives k items whenever k match, and none that does not") {
  const Settings space = GENERATE(from_range(family_spaces()));
  const Dataset data = facts_in(space, {.count = many});
  const Dataset queries = dataset_of(space, {.spread = Spread::unrelated, .count = 6, .seed = 2});
  const TempIndex index = data.index();
  Dice dice(1);
  for (int round = 0; round < 24; ++round) {
    const Filter filter = round % 4 == 0 ? draw_narrow_filter(dice) : draw_filter(dice);
    const std::size_t matches = index->count_where(filter.where);
    const SearchOptions options{.k = dice.pick(std::array{1, 10, 150}),
                                .recall = dice.pick(std::array{0.5, 0.9}),
                                .where = filter.where,
                                .show = {"price"}};
    CAPTURE(space, filter, describe(options));
    std::vector<Hits> answers = hits_of(index->search(queries.matrix(), options));
    answers[0] = index->search(queries[0], options);
    for (std::size_t query = 0; query < answers.size(); ++query) {
      REQUIRE(answers[query].size() == std::min(*options.k, matches));
      data.check_hits(answers[query], queries, query);
      require_same(answers[query], sifted(answers[query], data, filter, options.show));
    }
  }
}

TEST_CASE("a narrow filter finds items that writes have added, moved or updated in place") {
  const Settings space = GENERATE(from_range(family_spaces()));
  CAPTURE(space);
  const Items all = items_for(space, {.count = 7000});
  Mirror index(space, slice(all, 0, 6000));
  Dice dice(1);
  Ids marked;
  for (std::size_t round = 0; round < 10; ++round) {
    Items fresh = slice(all, 6000 + 100 * round, 100);
    Item moved = all[dice.below(6000)];
    moved.id = all[2 * round].id;
    Item changed = all[2 * round + 1];
    for (Item* item : {&fresh.back(), &moved, &changed}) {
      item->attributes = {{"marked", true}};
      marked.push_back(item->id);
    }
    index.write(
        {fresh, Items{moved}, Updates{{changed}}, ids_of(slice(all, 100 + 50 * round, 50))});
    Ids found = ids_of(index->search_like(all[5999].id, {.k = 50, .where = "marked"}));
    std::ranges::sort(found);
    std::ranges::sort(marked);
    require_same(found, marked);
  }
}

TEST_CASE("filtered boxes agree with brute force") {
  const Settings space = GENERATE(
      filter([](const Settings& one) { return is_dense(*one.type); }, from_range(family_spaces())));
  const Dataset data = facts_in(space, {.count = many});
  const TempIndex index = data.index();
  const std::size_t dimensions = *space.dimensions;
  // The first holds whole subtrees, whose counts are no use under a filter.
  Points min{Doubles(2 * dimensions, -infinity), dimensions};
  Points max{Doubles(2 * dimensions, infinity), dimensions};
  min.values[dimensions] = max.values[dimensions + 1] = 0;
  Dice dice(1);
  for (int round = 0; round < 6; ++round) {
    const Filter filter = telling_filter(data.items, dice, round % 2 == 0);
    const BoxOptions options{filter.where, round < 3 ? Strings{"*"} : Strings{}};
    CAPTURE(space, filter);
    std::vector<Items> expected(2, matching(data.items, filter));
    for (Item& item : expected[0]) item.attributes = shown(item.attributes, options.show);
    expected[1] = expected[0];
    std::erase_if(expected[1],
                  [](const Item& item) { return item.vector[0] < 0 || item.vector[1] > 0; });
    require_same(index->box(min[1], max[1], options), expected[1]);
    REQUIRE((items_of(index->box(min.matrix(), max.matrix(), options)) == expected));
    REQUIRE((streamed_items(*index, min.matrix(), max.matrix(), options) == expected));
    REQUIRE(index->count_box(min[0], max[0], options) == expected[0].size());
    REQUIRE(index->count_box(min.matrix(), max.matrix(), options) ==
            std::vector<std::uint64_t>{expected[0].size(), expected[1].size()});
  }
}

TEST_CASE("a streamed answer that outgrows the memory shows the attributes of each hit") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  Items items = numbered(points_of(Shape::sorted, 5000, 1).matrix());
  for (Item& item : items)
    item.attributes = {{"text", item.id.to_string() + std::string(4000, '.')}};
  TempIndex index(items, {.kind = kind});
  index.reopen({.memory = least_memory});
  std::size_t parts = 0;
  Hits hits;
  index->search(Matrix(Floats{-1}), {.radius = infinity, .exact = true, .show = {"text"}},
                [&](std::size_t, const Results& part) {
                  std::ranges::move(part.hits(0), std::back_inserter(hits));
                  ++parts;
                });
  CHECK(parts > 1);
  require_same(ids_of(hits), ids_of(items));
  CHECK(std::ranges::equal(hits, items, {}, &Hit::attributes, &Item::attributes));
}

// An index of only the matches must give the same.
TEST_CASE("a filter in a join or a dedup holds on both sides") {
  const Settings space = GENERATE(from_range(family_spaces()));
  const std::size_t count = GENERATE(std::size_t{200}, past_exact);
  const Dataset left = facts_in(space, {.count = count});
  const Dataset right = facts_in(space, {.count = count, .id_type = IdType::string, .seed = 2});
  const TempIndex index = left.index();
  const TempIndex other = right.index();
  Dice dice(count);
  const Filter ours = telling_filter(left.items, dice);
  const Filter theirs = telling_filter(right.items, dice);
  CAPTURE(space, count, ours, theirs);
  const TempIndex kept = Dataset(space, matching(left.items, ours)).index();
  const TempIndex alike = Dataset(space, matching(right.items, ours)).index();
  const TempIndex apart = Dataset(space, matching(right.items, theirs)).index();
  const double radius = radius_for(*index, left.matrix(), 5);
  for (const SearchOptions& plain :
       {SearchOptions{.k = 2, .exact = true}, SearchOptions{.radius = radius, .exact = true}}) {
    INFO(describe(plain));
    SearchOptions options = plain;
    options.where = ours.where;
    SearchOptions both = options;
    both.other_where = theirs.where;
    const Pairs truth = kept->join(plain);
    REQUIRE_FALSE(truth.empty());
    require_same(index->join(options), truth);
    require_same(index->join(*other, options), kept->join(*alike, plain));
    require_same(streamed_pairs(*index, &*other, both), kept->join(*apart, plain));
    if (plain.radius) {
      require_same(index->dedup(options), greedy_duplicates(truth));
      require_same(streamed_duplicates(*index, &*other, both), kept->dedup(*apart, plain));
    }
    options.exact = false;
    CHECK(recall_of_pairs(index->join(options), truth, options) >= 0.93);
  }
}

TEST_CASE("recall holds under filters that are random, and under those that follow position") {
  constexpr std::size_t count = 20'000;
  const Settings space = GENERATE(from_range(family_spaces()));
  const Dataset bare = dataset_of(space, {.count = count, .originals = 400});
  const Dataset queries = dataset_of(space, {.count = 150, .originals = 400, .seed = 2});
  // Both attributes are ranks. Most queries lie far from the items of a low `remoteness`.
  std::vector<std::pair<double, std::size_t>> by_distance(count);
  for (std::size_t row = 0; row < count; ++row)
    by_distance[row] = {bare.distance(row, bare, 0), row};
  std::ranges::sort(by_distance);
  std::vector<Attributes> ranks(count);
  for (std::int64_t rank = 0; const auto& [distance, row] : by_distance)
    ranks[row] = {{"remoteness", rank++}, {"lot", static_cast<std::int64_t>(row * 7919 % count)}};
  const TempIndex index(bare.matrix(), space, {}, {}, ranks);
  const double radius = radius_for(*index, queries.matrix(), 20);
  for (const char* text : {"lot < ?", "remoteness < ?"}) {
    for (const std::int64_t matches : {18'000, 10'000, 2000, 100}) {
      for (SearchOptions options : {SearchOptions{.k = 10}, SearchOptions{.radius = radius}}) {
        CAPTURE(space, text, matches, describe(options));
        options.where = {text, matches};
        options.exact = true;
        const Results truth = index->search(queries.matrix(), options);
        if (truth.offsets.back() < 500) continue;
        options.exact = false;
        options.recall = 0.9;
        CHECK(recall_of(index->search(queries.matrix(), options), truth) >= 0.88);
      }
    }
  }
  // A mild filter still leaves most of the items unread.
  const SearchOptions mild{.k = 10, .recall = 0.9, .where = "lot < 18000"};
  const Stats cost = cost_of(*index, [&] { (void)index->search(queries.matrix(), mild); });
  CHECK(cost.distances < queries.size() * count / 4);
  const auto measured = index->recall(queries.matrix(), {.targets = {0.9}, .where = mild.where});
  CHECK(measured.at(0).recall >= 0.88);
}

}  // namespace
}  // namespace nearstone::test
