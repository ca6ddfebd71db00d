// Boxes and counts whose answers are known by hand.
#include <cmath>

#include "tests/support/support.h"

namespace nearstone::test {
namespace {

using Ids = std::vector<Id>;

Ids ids_in(const TempIndex& index, const Doubles& min, const Doubles& max) {
  const Items items = index->box(min, max);
  CHECK(index->count_box(min, max) == items.size());
  return ids_of(items);
}

TEST_CASE("a box is inclusive, and takes stored values under every metric") {
  const Settings settings = GENERATE(
      Settings{}, Settings{.kind = Kind::lsh}, Settings{.metric = Metric::dot},
      Settings{.metric = Metric::cosine}, Settings{.metric = Metric::cosine, .kind = Kind::lsh},
      Settings{.metric = Metric::haversine});
  const TempIndex index({{3, {4, 6}}, {1, {2, 2}}, {4, {4.001, 3}}, {2, {4, 3}}}, settings);
  CAPTURE(index->info().kind, settings.metric);
  CHECK(index->box(Floats{2, 2}, Floats{4, 6}) == Items{{1, {2, 2}}, {2, {4, 3}}, {3, {4, 6}}});
  CHECK(ids_in(index, {4, 3}, {4, 3}) == Ids{2});
  CHECK(ids_in(index, {0, 0}, {0, 0}).empty());
  CHECK(ids_in(index, {-infinity, 3}, {infinity, infinity}) == Ids{2, 3, 4});
  CHECK(ids_in(index, {infinity, 0}, {infinity, 9}).empty());
}

TEST_CASE("in one dimension a box is a range") {
  const TempIndex index({{"c", {-1}}, {"b", {-0.0}}, {"a", {0}}, {"d", {2.5}}});
  CHECK(ids_in(index, {0}, {-0.0}) == Ids{"a", "b"});
  CHECK(ids_in(index, {-1}, {2}) == Ids{"a", "b", "c"});
}

TEST_CASE("bounds are rounded as the stored values were") {
  const Kind kind = GENERATE(from_range(kinds));
  const ValueType type = GENERATE(ValueType::float32, ValueType::float16);
  CAPTURE(kind, type);
  const TempIndex index({{1, {0.1}}, {2, {0.7}}}, {.type = type, .kind = kind});
  CHECK(ids_in(index, {0.1}, {0.1}) == Ids{1});
  CHECK(ids_in(index, {0.7}, {0.7}) == Ids{2});
  CHECK(ids_in(index, {-1e300}, {1e300}) == Ids{1, 2});
  CHECK(ids_in(index, {1e300}, {1e301}).empty());
}

TEST_CASE("bounds are not narrowed to the stored integer type") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index({{1, {0}}, {2, {1}}, {3, {255}}}, {.type = ValueType::uint8, .kind = kind});
  CHECK(ids_in(index, {0.5}, {254.5}) == Ids{2});
  CHECK(ids_in(index, {1e-60}, {255 - 1e-9}) == Ids{2});
  CHECK(ids_in(index, {-7}, {1000}) == Ids{1, 2, 3});
  CHECK(ids_in(index, {0.25}, {0.75}).empty());
}

TEST_CASE("a box on the globe crosses the antimeridian when its longitudes are reversed") {
  const TempIndex index(
      {{1, {0, 170}}, {2, {0, 180}}, {3, {0, -180}}, {4, {0, -170}}, {5, {0, 0}}, {6, {90, 175}}},
      {.metric = Metric::haversine});
  CHECK(ids_in(index, {-5, 170}, {5, -170}) == Ids{1, 2, 3, 4});
  CHECK(ids_in(index, {-5, -170}, {5, 170}) == Ids{1, 4, 5});
  CHECK(ids_in(index, {-90, 180}, {90, -180}) == Ids{2, 3});
  // Boxes compare plain coordinates.
  CHECK(ids_in(index, {-90, 171}, {90, 180}) == Ids{2, 6});
  CHECK(ids_in(index, {90, 0}, {90, 10}).empty());
  check_error(
      [&] {
        (void)index->box(Floats{5, 0}, Floats{-5, 1});
      },
      Errc::invalid_argument, "min");
}

TEST_CASE("a box that makes no sense is refused") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index({{1, {1, 2}}}, {.kind = kind});
  const auto refused = [&](const Floats& min, const Floats& max, Errc code, const char* words) {
    check_error([&] { (void)index->box(min, max); }, code, words);
    check_error([&] { (void)index->count_box(min, max); }, code, words);
  };
  refused({0, 3}, {5, 2}, Errc::invalid_argument, "min");
  refused({0, NAN}, {5, 5}, Errc::invalid_value, "nan");
  refused({0, 0}, {NAN, 5}, Errc::invalid_value, "nan");
  refused({0}, {5, 5}, Errc::dimension_mismatch, "2 dimensions");
  refused({0, 0}, {5, 5, 5}, Errc::dimension_mismatch, "2 dimensions");

  const Floats min{0, 0, 0, 9};
  const Floats max{5, 5, 5, 5};
  CHECK(error_of([&] { (void)index->box({min, 2}, {max, 2}); }).row() == 1);
  check_error(
      [&] {
        (void)index->box(Matrix(min, 2).slice(0, 1), {max, 2});
      },
      Errc::invalid_argument);
}

TEST_CASE("a count is the size of the answer, and needs a radius or a similarity") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempIndex index({{1, {3, 4}}, {2, {4, 3}}, {3, {0, 1}}, {4, {6, 8}}},
                        {.metric = Metric::cosine, .kind = kind});
  CHECK(index->count(Floats{1, 0}, {.similarity = 0.6}) == 3);
  CHECK(index->count(Floats{1, 0}, {.k = 2, .similarity = 0.6}) == 2);
  CHECK(index->count_like(1, {.similarity = 1}) == 1);
  check_error(
      [&] {
        (void)index->count(Floats{1, 0}, {.k = 3});
      },
      Errc::invalid_argument, "radius");
  check_error([&] { (void)index->count_like(1, {}); }, Errc::invalid_argument, "radius");
  check_error([&] { (void)index->count_like(5, {.radius = 1}); }, Errc::not_found, "5");
}

TEST_CASE("an approximate count is the size of the approximate answer") {
  const Floats values = clustered(6000, 24, 1);
  const TempIndex index({values, 24});
  const Matrix queries = Matrix(values, 24).slice(0, 50);
  const SearchOptions options{.radius = 18, .recall = 0.8};
  const Results results = index->search(queries, options);
  const auto counts = index->count(queries, options);
  CHECK(results.offsets.back() > 10 * queries.rows);
  for (std::size_t i = 0; i < queries.rows; ++i) CHECK(counts.at(i) == results.hits(i).size());
}

}  // namespace
}  // namespace nearstone::test
