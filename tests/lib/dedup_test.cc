// Dedup keeps items in id order, and drops those near a kept one.
#include <set>

#include "tests/support/pairs.h"

namespace nearstone::test {
namespace {

// What is dropped lies near a kept item, and few of the kept items should have been dropped.
void check_approximate(const Duplicates& found, const Pairs& truth, double recall) {
  std::map<std::pair<Id, Id>, double> distances;
  for (const auto& [left, right, distance] : truth) distances[{left, right}] = distance;
  std::set<Id> dropped;
  for (const Duplicate& duplicate : found) {
    const auto pair = distances.find({duplicate.kept, duplicate.id});
    if (pair == distances.end() || pair->second != duplicate.distance ||
        dropped.contains(duplicate.kept) || (!dropped.empty() && *dropped.rbegin() >= duplicate.id))
      FAIL("wrongly dropped: " << duplicate);
    dropped.insert(duplicate.id);
  }
  std::set<Id> missed;
  for (const auto& [left, right, distance] : truth) {
    if (!dropped.contains(left) && !dropped.contains(right)) missed.insert(right);
  }
  CHECK(static_cast<double>(dropped.size()) / static_cast<double>(dropped.size() + missed.size()) >=
        recall - 0.01);
}

TEST_CASE("no chain of small steps drops a unique item") {
  const Settings settings = GENERATE(Settings{}, Settings{.family = Family::learned},
                                     Settings{.family = Family::pstable});
  const std::size_t count = GENERATE(std::size_t{7}, past_exact);
  Items items;
  Duplicates expected;
  for (std::size_t step = 0; step < count; ++step) {
    items.push_back({step, {static_cast<double>(step), 0}});
    if (step % 3 > 0) expected.push_back({step, step - step % 3, static_cast<double>(step % 3)});
  }
  std::ranges::reverse(items);
  const TempIndex index(items, settings);
  require_same(index->dedup({.radius = 2, .exact = true}), expected);
  check_approximate(index->dedup({.radius = 2}), index->join({.radius = 2, .exact = true}), 0.95);
}

TEST_CASE("an item gives way to the first kept one, or to the nearest of another index") {
  const TempIndex index({{"b", {3}}, {"c", {2}}, {"a", {0}}, {"d", {9}}, {"e", {9}}});
  CHECK(index->dedup({.radius = 2}) == Duplicates{{"c", "a", 2}, {"e", "d", 0}});
  const TempIndex against({{1, {5}}, {3, {3.5}}, {2, {2.5}}}, {.kind = Kind::lsh});
  CHECK(index->dedup(*against, {.radius = 2}) == Duplicates{{"b", 2, 0.5}, {"c", 2, 0.5}});
}

TEST_CASE("dedup follows the greedy rule for every kind and metric") {
  const Settings space = GENERATE(from_range(all_spaces()));
  const IdType id_type =
      space.metric == Metric::jaccard || space.p ? IdType::string : IdType::uint64;
  CAPTURE(space);
  const Dataset data = dataset_of(space, {.id_type = id_type});
  TempIndex index = data.index();
  if (id_type == IdType::string) index.reopen({.memory = least_memory, .threads = 3});
  const Dataset others = dataset_of(space, {.count = 21, .seed = 2});
  const double radius = radius_for(*index, others.matrix(), 5);
  const Pairs truth = index->join({.radius = radius, .exact = true});
  require_same(index->dedup({.radius = radius, .exact = true}), greedy_duplicates(truth));
  check_approximate(streamed_duplicates(*index, nullptr, {.radius = radius, .recall = 0.8}), truth,
                    0.8);
}

TEST_CASE("dedup follows the greedy rule in one crowded cluster, and among many equals") {
  const Settings space = GENERATE(from_range(some_spaces()));
  const Recipe recipe =
      GENERATE(Recipe{.originals = 1}, Recipe{.spread = Spread::duplicates, .originals = 500});
  CAPTURE(space, recipe.spread);
  const Dataset data = dataset_of(space, recipe);
  const TempIndex index = data.index();
  const double radius = radius_for(*index, data.matrix(), recipe.originals == 1 ? 30 : 2);
  const Pairs truth = index->join({.radius = radius, .exact = true});
  require_same(index->dedup({.radius = radius, .exact = true}), greedy_duplicates(truth));
  check_approximate(index->dedup({.radius = radius}), truth, 0.95);
}

TEST_CASE("dedup against another index reports each item's nearest there, by id") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset data =
      dataset_of(space, {.count = 400, .originals = 200, .id_type = IdType::string, .seed = 2});
  const TempIndex index = data.index();
  const TempIndex against = dataset_of(space).index();
  const double radius = radius_for(*against, data.matrix(), 1);
  const SearchOptions nearest{.k = 1, .radius = radius, .exact = true};
  Duplicates expected;
  for (const auto& [left, right, distance] :
       pairs_from(data.items, hits_of(against->search(data.matrix(), nearest)), nearest, false))
    expected.push_back({left, right, distance});
  require_same(index->dedup(*against, {.radius = radius, .exact = true}), expected);
  const Duplicates found = index->dedup(*against, {.radius = radius});
  CHECK(found.size() >= expected.size() * 94 / 100);
  CHECK(std::ranges::includes(expected, found, {}, &Duplicate::id, &Duplicate::id));
  require_same(streamed_duplicates(*index, &*against, {.radius = radius}), found);
}

void check_equal_items(const Settings& space, std::size_t count) {
  CAPTURE(space, count);
  const Dataset one = dataset_of(space, {.spread = Spread::sparse, .count = 1});
  const TempFolder folder;
  Builder builder(folder.index(), space, {.memory = least_memory});
  for (std::size_t id = count; id > 0; --id) builder.add(id, one[0]);
  builder.finish();
  const Index index = Index::open(folder.index(), {.memory = least_memory});
  Duplicates expected;
  for (std::size_t id = 2; id <= count; ++id) expected.push_back({id, 1, 0});
  const auto check_linear = [&](const std::function<void()>& call) {
    // A kdtree measures a whole leaf of 256.
    REQUIRE(cost_of(index, call).distances < 300 * count);
  };
  for (const bool exact : {false, true}) {
    check_linear([&] {
      require_same(streamed_duplicates(index, nullptr, {.radius = 0.1, .exact = exact}), expected);
    });
  }
  check_linear([&] { CHECK(index.join({.k = 2}).size() == 2 * count); });
  check_linear([&] { CHECK(index.dedup(index, {.radius = 0.1}).size() == count); });
  CHECK(index.count(one[0], {.radius = 0}) == count);
  // All the pairs are too many to wait for, but the first come at once.
  CHECK_THROWS_AS(
      index.join({.radius = 0.1}, [](std::span<const Pair>) { throw std::length_error("enough"); }),
      std::length_error);
}

TEST_CASE("100,000 equal items cost 100,000 rows, not five billion pairs") {
  const Settings space = GENERATE(from_range(some_spaces()));
  // The few come first, so that a quadratic cost fails at once.
  for (const std::size_t count : {4000, 100'000}) check_equal_items(space, count);
}

}  // namespace
}  // namespace nearstone::test
