// Small inputs whose right answers are known by hand.
#include <cmath>
#include <limits>
#include <numbers>

#include "tests/support/support.h"

namespace nearstone::test {
namespace {

// An index this small is one bucket or one leaf, so each case also runs among enough other items,
// all far away, to go through sketches or down a tree.
std::vector<Item> maybe_in_a_crowd(std::vector<Item> items, double around) {
  const std::size_t crowd = GENERATE(0, 3000);
  Random random(1);
  for (std::size_t i = 0; i < crowd; ++i) {
    items.push_back(
        {1000 + i, {around + 1000 + 100 * normal(random), around + 100 * normal(random)}});
  }
  return items;
}

TEST_CASE("of two heaps of 50,000 equal items the nearer is found") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  Floats values(100'000, 4);
  std::fill(values.begin() + 50'000, values.end(), 9);
  const TempIndex index({values, 1}, {.kind = kind}, {}, {.memory = GENERATE(16U << 20, 1U << 30)});
  CHECK(index->search(Floats{8}, {.k = 3, .exact = true}) ==
        Hits{{50000, 1}, {50001, 1}, {50002, 1}});
  const Hits hits = index->search(Floats{8}, {.k = 3});
  REQUIRE(hits.size() == 3);
  CHECK(hits.back().distance == 1);
}

TEST_CASE("equal distances come in the order of their ids") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index(
      maybe_in_a_crowd({{40, {1, 0}}, {10, {0, 1}}, {30, {-1, 0}}, {20, {0, -1}}}, 0),
      {.kind = kind});
  CHECK(index->search(Floats{0, 0}, {.k = 2, .exact = true}) == Hits{{10, 1}, {20, 1}});
  CHECK(index->search(Floats{0, 0}, {.k = 4}) == Hits{{10, 1}, {20, 1}, {30, 1}, {40, 1}});
}

TEST_CASE("a large offset costs no precision, alone or in a batch") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index(
      maybe_in_a_crowd({{1, {1000006, 1000008}}, {2, {1000003, 1000004}}, {3, {1000000, 1000000}}},
                       1e6),
      {.type = ValueType::float32, .kind = kind});
  const Hits expected{{3, 0}, {2, 5}, {1, 10}};
  const SearchOptions options{.k = 3, .exact = GENERATE(false, true)};
  CHECK(index->search(Floats(2, 1e6), options) == expected);
  const Floats batch(200, 1e6);
  CHECK(hits_of(index->search({batch, 2}, options)) == std::vector(100, expected));
}

TEST_CASE("length never affects a cosine distance") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const double unit = GENERATE(1e25, 1e-30, 1e37);
  const TempIndex index(
      {{1, {3 * unit, 4 * unit}}, {2, {4 * unit, -3 * unit}}, {3, {-3 * unit, -4 * unit}}},
      {.metric = Metric::cosine, .type = ValueType::float32, .kind = kind});
  const Hits hits = index->search(std::vector{6 * unit, 8 * unit}, {.k = 3});
  REQUIRE(ids_of(hits) == std::vector<Id>{1, 2, 3});
  for (std::size_t i = 0; i < 3; ++i) CHECK(hits[i].distance == Approx(i).margin(1e-7));
}

TEST_CASE("parallel vectors are never at a negative or undefined distance") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index({{1, std::vector(300, 0.7)}},
                        {.metric = GENERATE(Metric::cosine, Metric::angular), .kind = kind});
  const double distance = index->search(std::vector(300, 0.3)).at(0).distance;
  CHECK_FALSE(std::signbit(distance));
  CHECK(distance < 1e-6);
}

TEST_CASE("a zero vector is refused where only direction counts") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats batch{2, 1, 0, 0, 1, 2};
  const TempFolder folder;
  Builder builder(folder.index(),
                  {.metric = GENERATE(Metric::cosine, Metric::angular), .kind = kind});
  builder.add(7, Floats{1, 1});
  check_error(
      [&] {
        builder.add({batch, 2});
      },
      Errc::invalid_value, "row 2 (counting from 0): the vector is all zeros");
  CHECK(builder.finish().count == 1);
  check_error(
      [&] {
        (void)Index::open(folder.index()).search(Floats{0, -0.0F});
      },
      Errc::invalid_value, "zeros");
  CHECK(TempIndex({batch, 2}, {.kind = kind})->search(Floats{0, 0}, {.k = 1}) == Hits{{1, 0}});
}

TEST_CASE(
    "a value that is not finite is refused with its place, and nothing of its batch is taken") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const float bad = GENERATE(NAN, INFINITY, -INFINITY);
  const Floats batch{1, 1, 2, 2, 3, 3, 4, bad, 5, 5};
  const TempFolder folder;
  const auto type =
      GENERATE(ValueType::float64, ValueType::float32, ValueType::float16, ValueType::int8);
  if (kind == Kind::lsh && type == ValueType::float64) return;
  Builder builder(folder.index(), {.type = type, .kind = kind});
  CHECK(error_of([&] { builder.add({batch, 2}); }).row() == 3);
  builder.add(Matrix(batch, 2).slice(0, 2));
  builder.finish();
  const Index index = Index::open(folder.index());
  CHECK(ids_of(index.search(Floats{0, 0})) == std::vector<Id>{0, 1});
  check_error([&] { (void)index.search(Floats{1, bad}); }, Errc::invalid_value, "value 1");
  check_error([&] { (void)index.search({batch, 2}); }, Errc::invalid_value, "row 3");
}

TEST_CASE("fewer than k items is no error") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  CHECK(TempIndex({{5, {0, 0}}, {6, {0, 2}}}, {.kind = kind})->search(Floats{0, 0}) ==
        Hits{{5, 0}, {6, 2}});
}

TEST_CASE("an index without items answers every call") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index(std::vector<Item>{}, {.dimensions = 2, .kind = kind});
  CHECK(index->size() == 0);
  CHECK(index->search(Floats{1, 2}).empty());
  CHECK(index->search(Floats{1, 2}, {.radius = 5}).empty());
  if (kind == Kind::lsh) CHECK(index->search(Floats{1, 2}, {.probes = 5}).empty());
  CHECK(index->search(Floats{1, 2}, {.recall = 0.9}).empty());
  CHECK(index->count(Floats{1, 2}, {.radius = infinity}) == 0);
  CHECK(index->box(Doubles(2, -infinity), Doubles(2, infinity)).empty());
  CHECK(index->count_box(Doubles(2, -infinity), Doubles(2, infinity)) == 0);
  CHECK_FALSE(index->get(0));
  CHECK(index->recall().at(0).recall == 1);
  CHECK(dump_of(*index).find("count=0") != std::string::npos);
}

TEST_CASE("each stored vector finds its own item at 0") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const std::size_t count = GENERATE(1, 2000, 6000);
  const Floats values = clustered(count, 3, 1);
  const Matrix rows(values, 3);
  const TempIndex index(
      rows, {.metric = GENERATE(Metric::euclidean, Metric::cosine, Metric::angular), .kind = kind});
  const auto found = index->search(rows, {.k = 1});
  std::size_t missed = 0;
  for (std::size_t row = 0; row < count; ++row) missed += found.hits(row) == Hits{{row, 0}} ? 0 : 1;
  const bool approximate = kind == Kind::lsh && count > 2048;
  CHECK(missed <= (approximate ? count / 200 : 0));
}

TEST_CASE("a radius is inclusive") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index(maybe_in_a_crowd({{1, {6, 8}}, {2, {0, 0}}, {3, {6, 8.01}}}, 0),
                        {.kind = kind});
  CHECK(index->search(Floats{0, 0}, {.radius = 10}) == Hits{{2, 0}, {1, 10}});
  CHECK(index->search(Floats{0, 0}, {.radius = 0}) == Hits{{2, 0}});
  CHECK(index->search(Floats{0, 0}, {.k = 1, .radius = 10}) == Hits{{2, 0}});
}

TEST_CASE("a similarity is inclusive") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index({{1, {3, 4}}, {2, {4, 3}}, {3, {0, 1}}},
                        {.metric = Metric::cosine, .kind = kind});
  CHECK(ids_of(index->search(Floats{1, 0}, {.similarity = 0.8})) == std::vector<Id>{2});
  CHECK(ids_of(index->search(Floats{1, 0}, {.similarity = 0.6})) == std::vector<Id>{2, 1});
}

TEST_CASE("dot distances keep their sign") {
  const TempIndex index({{1, {1, 0}}, {2, {5, 5}}, {3, {-2, 0}}, {4, {-1, 3}}},
                        {.metric = Metric::dot});
  CHECK(index->search(Floats{1, 0}) == Hits{{2, -5}, {1, -1}, {4, 1}, {3, 2}});
  CHECK(index->search(Floats{1, 0}, {.radius = -1}) == Hits{{2, -5}, {1, -1}});
  CHECK_FALSE(std::signbit(index->search(Floats{0, 0}).at(0).distance));
}

TEST_CASE("of rows with one id the last wins") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex numbers({{8, {1, 1}}, {9, {2, 2}}, {8, {5, 5}}}, {.kind = kind});
  CHECK(numbers.summary.replaced == 1);
  CHECK(numbers->size() == 2);
  CHECK(numbers->get(8)->vector == std::vector<double>{5, 5});
  CHECK(numbers->search(Floats{1, 1}, {.radius = 0}).empty());

  const TempIndex strings({{"k", {0, 0}}, {"k", {30, 40}}}, {.kind = kind});
  CHECK(strings->search(Floats{0, 0}, {.k = 5}) == Hits{{"k", 50}});
  CHECK(strings->search(Floats{0, 0}, {.radius = 1}).empty());
}

TEST_CASE("every uint64 is an id") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  constexpr auto highest = std::numeric_limits<std::uint64_t>::max();
  const TempIndex index({{highest, {1, 1}}, {0, {1, 1}}, {highest / 2 + 1, {1, 1}}},
                        {.kind = kind});
  CHECK(ids_of(index->search(Floats{1, 1})) == std::vector<Id>{0, highest / 2 + 1, highest});
  CHECK(ids_of(index->box(Floats{1, 1}, Floats{1, 1})) ==
        std::vector<Id>{0, highest / 2 + 1, highest});
  CHECK(index.summary.bytes < 100'000);
}

TEST_CASE("get returns what was stored, never rescaled") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index({{1, {3, 4}}, {2, {0.1, 7}}}, {.metric = Metric::cosine, .kind = kind});
  CHECK(index->get(1)->vector == std::vector<double>{3, 4});
  CHECK(index->get(2)->vector == Doubles{kind == Kind::lsh ? 0.1F : 0.1, 7});
  CHECK_FALSE(index->get(3));
  CHECK_FALSE(index->contains("1"));
}

TEST_CASE("a query is not narrowed to the stored integer type") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index({{1, {0, 255}}}, {.type = ValueType::uint8, .kind = kind});
  CHECK(index->search(Floats{-0.5, 255}) == Hits{{1, 0.5}});
}

TEST_CASE("a kdtree returns float64 bit for bit") {
  const TempIndex index({{1, {0.1, 16777217}}, {2, {-0.0, 5e-324}}});
  CHECK(index->get(1)->vector == Doubles{0.1, 16777217});
  CHECK(index->get(2)->vector == Doubles{0, 5e-324});
  CHECK(std::signbit(index->get(2)->vector[0]));
}

TEST_CASE("a query is rounded to float32, unless the index stores float64") {
  const Items items{{1, {16777216}}};
  CHECK(TempIndex(items)->search(Doubles{16777217}) == Hits{{1, 1}});
  CHECK(TempIndex(items)->search(Doubles{1e300}) == Hits{{1, 1e300}});
  const TempIndex narrow(items, {.type = ValueType::float32});
  CHECK(narrow->search(Doubles{16777217}) == Hits{{1, 0}});
  check_error([&] { (void)narrow->search(Doubles{1e300}); }, Errc::invalid_value, "cannot hold");
}

TEST_CASE("a far outlier does not blur a grid") {
  Items items{{999, {1e15, 1e15}}};
  for (int x = 0; x < 20; ++x) {
    for (int y = 0; y < 20; ++y) items.push_back({20 * x + y, {1.0 * x, 1.0 * y}});
  }
  const TempIndex index(items, {.split_rule = GENERATE(from_range(split_rules))});
  CHECK(index->search(Doubles{5, 5}, {.radius = 1}) ==
        Hits{{105, 0}, {85, 1}, {104, 1}, {106, 1}, {125, 1}});
}

TEST_CASE("a distance whose square no double can hold is neither 0 nor inf") {
  const double unit = GENERATE(1e-200, 1e200);
  const TempIndex index({{1, {3 * unit, 4 * unit}}, {2, {6 * unit, 8 * unit}}});
  const Hits hits = index->search(Doubles{0, 0}, {.radius = 7 * unit});
  REQUIRE(ids_of(hits) == std::vector<Id>{1});
  CHECK(hits[0].distance / unit == Approx(5).epsilon(1e-15));
  CHECK(index->count(Doubles{0, 0}, {.radius = 7 * unit}) == 1);
}

}  // namespace
}  // namespace nearstone::test
