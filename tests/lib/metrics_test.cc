// Distances that are known by hand.
#include <cmath>
#include <numbers>

#include "tests/support/judge.h"

namespace nearstone::test {
namespace {

constexpr double degree = earth_radius * std::numbers::pi / 180;
constexpr double largest = std::numeric_limits<double>::max();

void check_hits(const Hits& hits, const Hits& expected, double epsilon = 1e-13) {
  REQUIRE(ids_of(hits) == ids_of(expected));
  for (std::size_t i = 0; i < hits.size(); ++i)
    CHECK(hits[i].distance == Approx(expected[i].distance).epsilon(epsilon));
}

TEST_CASE("minkowski neither overflows for a large p nor misorders for a small one") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const auto nearest = [&](double p, const Items& items) {
    return TempIndex(items, {.metric = Metric::minkowski, .p = p, .kind = kind})
        ->search(Floats{0, 0});
  };
  const Items far{{1, {1000, 1000}}, {2, {1002, 0}}};
  check_hits(nearest(200, far), {{2, 1002}, {1, 1003.4717}}, 1e-7);
  check_hits(nearest(1e300, far), {{1, 1000}, {2, 1002}});
  const Items near{{1, {1, 1}}, {2, {3, 0}}};
  check_hits(nearest(0.5, near), {{2, 3}, {1, 4}});
  check_hits(nearest(1e-300, near), {{2, 3}, {1, infinity}});
}

TEST_CASE("minkowski with a p of 1 or 2 is manhattan or euclidean") {
  const Items items{{1, {3, -4}}};
  CHECK(TempIndex(items, {.metric = Metric::minkowski, .p = 1})->search(Floats{0, 0}) ==
        Hits{{1, 7}});
  CHECK(TempIndex(items, {.metric = Metric::minkowski, .p = 2})->search(Floats{0, 0}) ==
        Hits{{1, 5}});
}

TEST_CASE("the last coordinate counts, in any number of dimensions") {
  for (std::size_t dimensions = 1; dimensions <= 70; ++dimensions) {
    for (const Metric metric : {Metric::euclidean, Metric::manhattan}) {
      CAPTURE(dimensions, metric);
      Items items{{1, Doubles(dimensions, 1)}, {2, Doubles(dimensions, 1)}};
      items[1].vector.back() = 3;
      const TempIndex index(items, {.metric = metric, .kind = Kind::kdtree});
      CHECK(index->search(items[0].vector) == Hits{{1, 0}, {2, 2}});
    }
  }
}

TEST_CASE("a distance too large for a double is inf, and its item is still found") {
  const Metric metric = GENERATE(Metric::euclidean, Metric::manhattan, Metric::chebyshev);
  const TempIndex index({{3, {largest, 0}}, {2, {largest, largest}}, {1, {0, 0}}},
                        {.metric = metric});
  const Doubles query{-largest, 0};
  CHECK(index->search(query) == Hits{{1, largest}, {2, infinity}, {3, infinity}});
  CHECK(index->search(query, {.k = 2}) == Hits{{1, largest}, {2, infinity}});
  CHECK(index->search(query, {.radius = largest}) == Hits{{1, largest}});
  CHECK(index->count(query, {.radius = infinity}) == 3);
}

TEST_CASE("the least difference between two doubles is a distance above 0") {
  const Measure measure =
      GENERATE(Measure{Metric::euclidean}, Measure{Metric::manhattan}, Measure{Metric::chebyshev},
               Measure{Metric::minkowski, 0.1}, Measure{Metric::minkowski, 200});
  CAPTURE(measure);
  const TempIndex index({{1, {5e-324, 1e300}}, {2, {0, 1e300}}},
                        {.metric = measure.metric, .p = measure.p});
  CHECK(index->search(Doubles{0, 1e300}) == Hits{{2, 0}, {1, 5e-324}});
  CHECK(index->search(Doubles{0, 1e300}, {.radius = 0}) == Hits{{2, 0}});
}

TEST_CASE("length never affects an angle, across the whole range of float64") {
  const TempIndex index(
      {{1, {3e307, 4e307}}, {2, {4 * 5e-324, -3 * 5e-324}}, {3, {-3e-200, -4e-200}}},
      {.metric = Metric::angular});
  for (const double unit : {5e-324, 1.0, 0x1p1020}) {
    const Hits hits = index->search(Doubles{3 * unit, 4 * unit});
    REQUIRE(ids_of(hits) == std::vector<Id>{1, 2, 3});
    for (std::size_t i = 0; i < 3; ++i)
      CHECK(hits[i].distance ==
            Approx(std::numbers::pi / 2 * static_cast<double>(i)).margin(1e-15));
  }
}

TEST_CASE("haversine gives kilometres along great circles") {
  const TempIndex index(
      {{"east", {0, 90}}, {"north", {1, 0}}, {"opposite", {0, -180}}, {"step", {0, 1e-9}}},
      {.metric = Metric::haversine});
  check_hits(index->search(Doubles{0, 0}), {{"step", 1e-9 * degree},
                                            {"north", degree},
                                            {"east", 90 * degree},
                                            {"opposite", 180 * degree}});
  const TempIndex cities({{"Paris", {48.8567, 2.3508}}}, {.metric = Metric::haversine});
  check_hits(cities->search(Doubles{45.7597, 4.8422}), {{"Paris", 392.217}}, 1e-5);  // From Lyon.
}

TEST_CASE("the antimeridian is no border") {
  const TempIndex index({{1, {0, 177}}, {2, {0, -179}}, {3, {10, -180}}, {4, {10, 180}}},
                        {.metric = Metric::haversine});
  check_hits(index->search(Doubles{0, 179.5}, {.k = 2}), {{2, 1.5 * degree}, {1, 2.5 * degree}});
  for (const double longitude : {180, -180})
    CHECK(index->search(Doubles{10, longitude}, {.radius = 0}) == Hits{{3, 0}, {4, 0}});
}

TEST_CASE("a pole is one place, whatever its longitude") {
  const double pole = GENERATE(90, -90);
  const TempIndex index(
      {{1, {pole, 170}}, {2, {pole, -35}}, {3, {pole, 0}}, {4, {pole * 89 / 90, 0}}},
      {.metric = Metric::haversine});
  CHECK(index->search(Doubles{pole, 12}, {.radius = 0}) == Hits{{1, 0}, {2, 0}, {3, 0}});
  check_hits(index->search(Doubles{pole * 89 / 90, 180}),
             {{1, degree}, {2, degree}, {3, degree}, {4, 2 * degree}});
}

TEST_CASE("a place that is not on the globe is refused, as an item and as a query") {
  const auto bad =
      GENERATE(Doubles{90.000001, 0}, Doubles{-91, 0}, Doubles{0, 180.000001}, Doubles{0, -360});
  const std::string words = bad[0] != 0 ? "latitude" : "longitude";
  const Doubles batch{90, 180, bad[0], bad[1]};
  const TempFolder folder;
  Builder builder(folder.index(), {.metric = Metric::haversine});
  check_error([&] { builder.add({batch, 2}); }, Errc::invalid_value, words);
  CHECK(error_of([&] { builder.add({batch, 2}); }).row() == 1);
  builder.add(1, Doubles{-90, -180});
  CHECK(builder.finish().count == 1);
  const Index index = Index::open(folder.index());
  check_error([&] { (void)index.search(bad); }, Errc::invalid_value, words);
  check_error([&] { (void)index.count({batch, 2}, {.radius = 1}); }, Errc::invalid_value, "row 1");
}

}  // namespace
}  // namespace nearstone::test
