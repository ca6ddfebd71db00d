// Which metric, type and family the first rows choose, and what is refused.
#include <cmath>

#include "tests/support/spaces.h"

namespace nearstone::test {
namespace {

const std::array<std::uint8_t, 2> code{0xf0, 0x0f};
const Vector bits(code.data(), ValueType::bits, 16);
const std::array<float, 3> numbers{1, 0, 1};

TEST_CASE("the first rows choose the metric and the family") {
  const auto chosen = [](Vector value, const Settings& settings = {}) {
    const Info info = TempIndex(Matrix(value), settings)->info();
    CHECK(info.kind == Kind::lsh);
    CHECK(info.shingle.has_value() == (info.type == ValueType::text));
    CHECK(info.bin_width.has_value() == (info.family == Family::pstable));
    return std::tuple(info.type, info.metric, info.family.value(), info.dimensions);
  };
  using enum Metric;
  CHECK(chosen("a text") == std::tuple(ValueType::text, jaccard, Family::minhash, 0));
  CHECK(chosen(Set{1}) == std::tuple(ValueType::set, jaccard, Family::minhash, 0));
  CHECK(chosen(WeightedSet{{1, 2}}) ==
        std::tuple(ValueType::weights, weighted_jaccard, Family::minhash, 0));
  CHECK(chosen(bits) == std::tuple(ValueType::bits, hamming, Family::bits, 16));
  CHECK(chosen(numbers, {.type = ValueType::bits}) ==
        std::tuple(ValueType::bits, hamming, Family::bits, 3));
  CHECK(chosen(numbers, {.metric = jaccard}) ==
        std::tuple(ValueType::bits, jaccard, Family::minhash, 3));
  CHECK(chosen(numbers, {.family = Family::pstable}) ==
        std::tuple(ValueType::float32, euclidean, Family::pstable, 3));
  CHECK(chosen(numbers, {.metric = chebyshev, .kind = Kind::lsh}) ==
        std::tuple(ValueType::float32, chebyshev, Family::learned, 3));
}

TEST_CASE("a classic index reopens by its path alone with every setting") {
  TempIndex dense({{1, {3, 4}}}, {.metric = Metric::manhattan,
                                  .family = Family::pstable,
                                  .tables = 3,
                                  .hashes = 5,
                                  .bin_width = 0.1});
  dense.reopen();
  const Info info = dense->info();
  CHECK(std::tuple(info.tables, info.hashes, info.bin_width) == std::tuple(3U, 5U, 0.1));
  CHECK(dense->search(Floats{0, 0}) == Hits{{1, 7}});
  const Shingle shingle{Shingle::Unit::chars, 7};
  CHECK(TempIndex(Items{}, {.shingle = shingle})->info().shingle == shingle);
}

TEST_CASE("settings that no family serves are refused before anything is made") {
  const TempFolder folder;
  const auto refused = [&](const Settings& settings, const std::string& words) {
    CAPTURE(settings);
    check_error([&] { const Builder builder(folder.index(), settings); }, Errc::invalid_argument,
                words);
  };
  using enum Metric;
  refused({.metric = euclidean, .family = Family::hyperplane}, "hyperplane");
  refused({.metric = dot, .family = Family::hyperplane}, "hyperplane");
  refused({.metric = cosine, .family = Family::pstable}, "pstable");
  refused({.metric = chebyshev, .family = Family::pstable}, "pstable");
  refused({.metric = minkowski, .p = 2.01, .family = Family::pstable}, "pstable");
  refused({.metric = jaccard, .family = Family::bits}, "bits");
  refused({.metric = hamming, .family = Family::minhash}, "minhash");
  refused({.metric = weighted_jaccard, .family = Family::learned}, "learned");
  refused({.metric = haversine, .family = Family::pstable}, "haversine");
  refused({.metric = hamming, .kind = Kind::kdtree}, "kdtree");
  refused({.metric = weighted_jaccard, .kind = Kind::kdtree}, "kdtree");
  refused({.metric = cosine, .type = ValueType::bits}, "bits");
  refused({.metric = hamming, .type = ValueType::float32}, "hamming");
  refused({.metric = hamming, .type = ValueType::text}, "text");
  refused({.metric = jaccard, .type = ValueType::weights}, "weighted");
  refused({.dimensions = 3, .type = ValueType::set}, "dimensions");
  refused({.dimensions = max_dimensions + 1, .metric = hamming}, "16384");
  refused({.type = ValueType::set, .shingle = Shingle{}}, "text");
  refused({.metric = cosine, .shingle = Shingle{}}, "cosine");
  for (const std::size_t length : {std::size_t{0}, Shingle::max_length + 1})
    refused({.shingle = Shingle{.length = length}}, "64");
  refused({.metric = euclidean, .family = Family::learned, .tables = 3}, "tables");
  refused({.kind = Kind::kdtree, .hashes = 3}, "hashes");
  refused({.metric = jaccard, .bin_width = 3}, "pstable");
  for (const std::size_t count : {std::size_t{0}, SIZE_MAX}) {
    refused({.metric = jaccard, .tables = count}, "tables");
    refused({.metric = jaccard, .hashes = count}, "hashes");
  }
  for (const double width : {0.0, -1.0, infinity, std::nan("")})
    refused({.metric = euclidean, .family = Family::pstable, .bin_width = width}, "width");
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("values of another sort than the index holds are refused, as items and as queries") {
  const Set set{"a"};
  const Floats fractions{0.5, 0, 2};
  const std::vector<Vector> sorts{fractions, bits, set, "a text"};
  for (const Vector stored : sorts) {
    const TempFolder folder;
    Builder builder(folder.index());
    builder.add(1, stored);
    const auto refuses_others = [&](const std::function<void(Vector)>& take) {
      for (const Vector other : sorts) {
        if (other.type == stored.type) continue;
        CAPTURE(stored.type, other.type);
        const Errc code_given = error_of([&] { take(other); }).code();
        CHECK((code_given == Errc::invalid_value || code_given == Errc::dimension_mismatch));
      }
    };
    refuses_others([&](Vector value) { builder.add(2, value); });
    CHECK(builder.finish().count == 1);
    const Index index = Index::open(folder.index());
    refuses_others([&](Vector value) { (void)index.search(value); });
  }
}

TEST_CASE("first rows that the metric does not serve are refused, and fix nothing") {
  const TempFolder folder;
  Builder builder(folder.index(), {.metric = Metric::jaccard});
  check_words(error_of([&] { builder.add(1, WeightedSet{{"a", 2}}); }), "weighted_jaccard");
  CHECK_THROWS_AS(builder.add(1, "\xff"), Error);
  builder.add(1, Set{"a"});
  builder.finish();
  CHECK(Index::open(folder.index()).info().type == ValueType::set);
  CHECK_THROWS_AS(TempIndex(Matrix(Vector("a text")), {.metric = Metric::cosine}), Error);
}

TEST_CASE("boxes are refused on bits, sets and text, and a similarity under hamming") {
  const Set set{"a"};
  for (const Vector value : {bits, Vector(set), Vector("a text")}) {
    const TempIndex index{Matrix(value)};
    check_error([&] { (void)index->box(value, value); }, Errc::invalid_argument, "box");
    check_error([&] { (void)index->count_box(numbers, numbers); }, Errc::invalid_argument, "box");
    check_error([&] { (void)index->search(value, {.similarity = 1.5}); }, Errc::invalid_argument,
                "similarity");
  }
  check_error([&] { (void)TempIndex(Matrix(bits))->search(bits, {.similarity = 0.5}); },
              Errc::invalid_argument, "similarity");
}

}  // namespace
}  // namespace nearstone::test
