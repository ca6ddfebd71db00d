// Sets, weighted sets and weighted vectors whose distances are known by hand.
#include <cmath>

#include "tests/support/spaces.h"

namespace nearstone::test {
namespace {

const Settings plain{.metric = Metric::jaccard, .type = ValueType::set};
const Settings weighted{.metric = Metric::weighted_jaccard, .type = ValueType::weights};

// Each case runs alone, and among enough sets at distance 1 to go through the hash tables.
TempIndex maybe_in_a_crowd(const Settings& space, Items items) {
  const std::size_t crowd = GENERATE(std::size_t{0}, past_exact);
  for (Item& other : items_for(space, {.spread = Spread::unrelated, .count = crowd})) {
    other.id = 1000 + items.size();
    items.push_back(std::move(other));
  }
  return Dataset(space, items).index();
}

Item numbers(const Id& id, std::int64_t first, std::int64_t count) {
  Item item{id};
  for (std::int64_t token = first; token < first + count; ++token) item.set.emplace_back(token);
  return item;
}

TEST_CASE("empty sets are at 0 from each other, and at 1 from any other") {
  const TempIndex index =
      maybe_in_a_crowd(GENERATE(plain, weighted), {{.id = 1}, {.id = 2, .set = {"x"}}, {.id = 3}});
  CHECK(index->search(Set{}, {.k = 3, .exact = true}) == Hits{{1, 0}, {3, 0}, {2, 1}});
  CHECK(index->search(Set{}, {.k = 2}) == Hits{{1, 0}, {3, 0}});
  CHECK(index->search(Set{}, {.k = 3}).at(2).distance == 1);
  CHECK(index->search(Set{}, {.radius = 0.99}) == Hits{{1, 0}, {3, 0}});
  CHECK(index->count(Set{"y"}, {.radius = 1}) == index->size());
  CHECK(index->join({.radius = 0.1}) == std::vector<Pair>{{1, 3, 0}});
  CHECK(index->dedup({.radius = 0.1}) == std::vector<Duplicate>{{3, 1, 0}});
  CHECK(index->get(1) == Item{1});
}

TEST_CASE("a Jaccard distance is the true one, not an estimate") {
  const TempIndex index =
      maybe_in_a_crowd(plain, {{.id = 1, .set = {"p", "q", "r", "s"}},
                               {.id = 2, .set = {"p", "q", "r", "s", "t", "u", "v"}}});
  CHECK(index->search(Set{"p", "q", "r"}, {.radius = 0.5}) == Hits{{1, 0.25}});
  CHECK(index->search(Set{"p", "q", "r"}, {.k = 2, .recall = 0.999}) ==
        Hits{{1, 0.25}, {2, 4.0 / 7}});
}

TEST_CASE("a join finds pairs that share 48 of 50 tokens, at either radius") {
  const std::int64_t count = GENERATE(1000, 2000);
  Items items;
  for (std::int64_t pair = 0; pair < count; ++pair) {
    items.push_back(numbers(2 * pair, 100 * pair, 50));
    items.push_back(numbers(2 * pair + 1, 100 * pair + 2, 50));
  }
  const TempIndex index = Dataset(plain, items).index();
  for (const double radius : {0.1, 0.2}) {
    const std::vector<Pair> pairs = index->join({.radius = radius});
    CHECK(std::ssize(pairs) >= count * 94 / 100);
    for (const Pair& pair : pairs)
      REQUIRE(pair == Pair{pair.left.number() / 2 * 2, pair.left.number() + 1, 4.0 / 52});
  }
}

TEST_CASE("a similarity is met by a set that shares just that much") {
  constexpr std::int64_t size = 100;
  Items items;
  for (std::int64_t shared = 0; shared <= size; ++shared)
    items.push_back(numbers(shared, -9000, shared));
  const Settings space = GENERATE(plain, weighted);
  const TempIndex index = maybe_in_a_crowd(space, items);
  const Dataset query(space, {items.back()});
  for (std::int64_t shared = 1; shared <= size; ++shared) {
    CAPTURE(space, shared);
    const double similarity = static_cast<double>(shared) / size;
    REQUIRE(index->search(query[0], {.similarity = similarity, .exact = true}).back().id == shared);
    REQUIRE(index->count(query[0], {.similarity = similarity - 1e-9, .exact = true}) ==
            static_cast<std::uint64_t>(size - shared + 1));
    if (shared == size) continue;
    REQUIRE(index->search(query[0], {.similarity = similarity + 1e-9, .exact = true}).back().id ==
            shared + 1);
  }
  CHECK(index->search(query[0], {.similarity = 0.7, .recall = 0.999}).back().id == 70);
  CHECK(std::ranges::count(index->join({.similarity = 0.7, .recall = 0.999}),
                           Pair{7, 10, index->search_like(7, {.radius = 0.31}).back().distance}) ==
        1);
}

TEST_CASE("tokens are compared as they are") {
  using namespace std::string_literals;
  const std::vector<Token> tokens{7,
                                  "7",
                                  "07",
                                  "a",
                                  "A",
                                  "a ",
                                  "",
                                  0,
                                  "\0"s,
                                  -1,
                                  "\u00e9",
                                  "e\u0301",
                                  "\7\0\0\0\0\0\0\0"s,
                                  INT64_MIN,
                                  INT64_MAX,
                                  std::string(100'000, 'x')};
  Items items;
  for (const Token& token : tokens) items.push_back({.id = items.size(), .set = {token}});
  const TempIndex index = Dataset(plain, items).index();
  CHECK(index->join({.radius = 0.99}).empty());
  for (const Item& item : items) CHECK(index->get(item.id) == item);
  CHECK(TempIndex(Matrix(Set{"ab", "c"}))->search(Set{"a", "bc"}) == Hits{{0, 1}});
}

TEST_CASE("a repeated token counts once under jaccard, and each time under weighted_jaccard") {
  const Set stored{"a", "b", "a", "a"};
  const TempIndex once{Matrix(stored)};
  CHECK(once->search(Set{"b", "a"}) == Hits{{0, 0}});
  const TempIndex counted(Matrix(stored), {.metric = Metric::weighted_jaccard});
  CHECK(counted->info().type == ValueType::weights);
  CHECK(counted->search(Set{"b", "a"}) == Hits{{0, 0.5}});
  CHECK(counted->search(WeightedSet{{"a", 1}, {"b", 1}, {"a", 2}}) == Hits{{0, 0}});
}

TEST_CASE("weighted_jaccard is 1 less the sum of minima over the sum of maxima, at any scale") {
  const double unit = GENERATE(1.0, 0x1p-1070, 0x1p950);
  const TempIndex index = maybe_in_a_crowd(
      weighted, {{.id = 1, .set = {"a", "b"}, .weights = {2 * unit, unit}},
                 {.id = 2, .set = {"a", "b", "c"}, .weights = {unit, unit, 2 * unit}}});
  CHECK(index->search(WeightedSet{{"a", 2 * unit}, {"b", unit}}, {.k = 2, .recall = 0.999}) ==
        Hits{{1, 0}, {2, 0.6}});
  CHECK(index->join({.radius = 0.6, .recall = 0.999}) == std::vector<Pair>{{1, 2, 0.6}});
}

TEST_CASE("a token that weighs 0 is as good as absent") {
  const TempIndex index = maybe_in_a_crowd(
      weighted,
      {{.id = 1, .set = {"a", "b"}, .weights = {0, 3}}, {.id = 2, .set = {"a"}, .weights = {0}}});
  CHECK(index->search(WeightedSet{{"b", 3}, {"c", -0.0}}, {.radius = 0.9}) == Hits{{1, 0}});
  CHECK(index->search(WeightedSet{}, {.radius = 0.9}) == Hits{{2, 0}});
}

TEST_CASE("a weight that is negative, too large or no number is refused with its row") {
  const double bad = GENERATE(-1.0, -5e-324, 2 * max_weight, infinity, std::nan(""));
  const WeightedSet good{{"a", 1}};
  const WeightedSet faulty{{"a", 1}, {"b", bad}};
  const std::array rows{good.bytes(), faulty.bytes()};
  const TempFolder folder;
  Builder builder(folder.index());
  check_error([&] { builder.add(Matrix(rows, ValueType::weights)); }, Errc::invalid_value, "row 1");
  builder.add(1, good);
  CHECK(builder.finish().count == 1);
  check_error([&] { (void)Index::open(folder.index()).search(faulty); }, Errc::invalid_value,
              "weight");
}

TEST_CASE("a token that is not UTF-8 is refused") {
  check_error(
      [] {
        const TempIndex index{Matrix(Set{"a", "\xff"})};
      },
      Errc::invalid_value, "UTF-8");
}

TEST_CASE("bytes that are only the start of a set are refused") {
  const WeightedSet set{{"token", 2}};
  const TempIndex index{Matrix(set)};
  for (std::size_t size = 1; size < set.bytes().size(); ++size) {
    const std::vector cut(set.bytes().begin(), set.bytes().begin() + size);
    check_error([&] { (void)index->search(Vector(cut.data(), ValueType::weights, size)); },
                Errc::invalid_value);
  }
  check_error([&] { (void)TempIndex(Matrix(Set{"a"}))->search(set); }, Errc::invalid_value,
              "weighted");
}

TEST_CASE("vectors of every type have a weighted_jaccard, which refuses negative values") {
  const auto type =
      GENERATE(ValueType::float32, ValueType::float16, ValueType::uint8, ValueType::int8);
  const TempIndex index({{1, {2, 1, 0}}, {2, {1, 1, 2}}, {3, {0, 0, 0}}},
                        {.metric = Metric::weighted_jaccard, .type = type});
  CHECK(index->info().family == Family::minhash);
  CHECK(index->search(Floats{2, 1, 0}) == Hits{{1, 0}, {2, 0.6}, {3, 1}});
  CHECK(index->search(Floats{0, -0.0F, 0}) == Hits{{3, 0}, {1, 1}, {2, 1}});
  CHECK(index->search(Floats{0.5, 0.25, 0}).at(0) == Hit{1, 0.75});
  CHECK(index->count_box(Floats{1, 0, 0}, Floats{2, 2, 2}) == 2);
  check_error([&] { (void)index->search(Floats{1, -1, 0}); }, Errc::invalid_value, "negative");
  check_error(
      [&] {
        const TempIndex other({{1, {1, -1}}}, {.metric = Metric::weighted_jaccard, .type = type});
      },
      Errc::invalid_value, "row 0");
}

}  // namespace
}  // namespace nearstone::test
