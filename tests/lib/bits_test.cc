// Bit vectors: the ways to give them, and their distances at every length.
#include "tests/support/spaces.h"

namespace nearstone::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

Vector as_bits(const std::string& bytes, std::size_t dimensions) {
  return {bytes.data(), ValueType::bits, dimensions};
}

// Two items that differ in the last bit only, among `crowd` others.
void check_last_bit(std::size_t dimensions, Metric metric, std::size_t crowd) {
  CAPTURE(dimensions, metric, crowd);
  const Settings space{.dimensions = dimensions, .metric = metric, .type = ValueType::bits};
  Items items = items_for(space, {.spread = Spread::unrelated, .count = crowd + 2});
  items[0].vector.back() = 0;
  items[1].vector = items[0].vector;
  items[1].vector.back() = 1;
  const Dataset data(space, items);
  const TempIndex index = data.index();
  const Hits complete = data.complete_answer(*index, data, 0);
  const double apart = std::ranges::find(complete, items[1].id, &Hit::id)->distance;
  REQUIRE(apart * (metric == Metric::hamming ? 1 : std::ranges::count(items[1].vector, 1)) ==
          Approx(1));
  const SearchOptions options{.radius = apart, .recall = 0.999};
  require_same(index->search(data[0], options), part_of(complete, options));
  REQUIRE(index->get(items[1].id) == items[1]);
}

TEST_CASE("the last bit counts, at every length from 1 to 260 bytes") {
  for (std::size_t size = 1; size <= 260; ++size) {
    Bytes rows(2 * size, 0xa4);
    rows.back() ^= 1;
    const TempIndex index({rows, size}, {.metric = Metric::hamming});
    REQUIRE(index->search(Matrix(rows, size).row(1)) == Hits{{1, 0}, {0, 1}});
  }
}

TEST_CASE("the last bit counts in a byte that is not full, and in a crowd") {
  for (const Metric metric : {Metric::hamming, Metric::jaccard}) {
    for (const std::size_t dimensions : {1, 2, 9, 63, 65, 256, 513})
      check_last_bit(dimensions, metric, past_exact);
    check_last_bit(max_dimensions, metric, 3);
  }
}

TEST_CASE("bits are the same as numbers of any type, packed bytes or bits") {
  const Metric metric = GENERATE(Metric::hamming, Metric::jaccard);
  const Doubles doubles{1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1};
  const Floats floats(doubles.begin(), doubles.end());
  const std::vector<std::int8_t> small(doubles.begin(), doubles.end());
  const Bytes unpacked(doubles.begin(), doubles.end());
  std::vector<Float16> halves;
  for (const double bit : doubles) halves.push_back(bit == 1 ? Float16{0x3c00} : Float16{0});
  const Bytes bytes{0xa0, 0x03};
  const std::vector<Vector> ways{
      doubles, floats, small, unpacked, halves, bytes, {bytes.data(), ValueType::bits, 16}};
  for (const Vector stored : ways) {
    CAPTURE(metric, stored.type, stored.dimensions);
    Settings settings{.metric = metric};
    if (stored.data == unpacked.data()) settings.dimensions = 16;
    const TempIndex index(Matrix(stored), settings);
    CHECK(index->info().type == ValueType::bits);
    CHECK(index->info().dimensions == 16);
    CHECK(index->get(0) == Item{0, doubles});
    for (const Vector query : ways) CHECK(index->search(query) == Hits{{0, 0}});
    CHECK(index->search(Bytes{0x80, 0x01}) == Hits{{0, metric == Metric::hamming ? 2 : 0.5}});
  }
}

TEST_CASE("uint8 that are all 0 or 1 are refused unless the dimensions settle them") {
  const Bytes row{1, 0};
  const TempFolder folder;
  Builder builder(folder.index(), {.metric = Metric::hamming});
  check_words(error_of([&] { builder.add(1, row); }), "dimensions");
  builder.add(2, Bytes{1, 2});
  builder.add(1, row);
  builder.finish();
  CHECK(Index::open(folder.index()).search(row) == Hits{{1, 0}, {2, 1}});
  const auto stored = [&](std::size_t dimensions) {
    return TempIndex({row, 2}, {.dimensions = dimensions, .metric = Metric::hamming})
        ->get(0)
        ->vector;
  };
  CHECK(stored(2) == Doubles{1, 0});
  CHECK(stored(16) == Doubles{0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("bits may be rounded up to hex digits, bytes or words, if the spare ones are 0") {
  std::string bytes(8, '\0');
  bytes[1] = '\x40';
  const TempIndex index(Matrix(as_bits(bytes, 64)), {.dimensions = 10});
  CHECK(index->info().metric == Metric::hamming);
  CHECK(index->get(0)->vector == Doubles{0, 0, 0, 0, 0, 0, 0, 0, 0, 1});
  for (const std::size_t length : {10, 12, 16, 64})
    CHECK(index->search(as_bits(bytes, length)) == Hits{{0, 0}});
  CHECK(index->search(Bytes{0x80, 0x40}) == Hits{{0, 1}});
  for (const std::size_t length : {8, 9, 11, 24})
    check_error([&] { (void)index->search(as_bits(bytes, length)); }, Errc::dimension_mismatch);
  check_error([&] { (void)index->search(Bytes{0, 0x60}); }, Errc::invalid_value);
  check_error([&] { (void)index->search(as_bits("\xff\xff", 10)); }, Errc::invalid_value);
  bytes[7] = 1;
  check_error([&] { (void)index->search(as_bits(bytes, 64)); }, Errc::invalid_value);
}

TEST_CASE("a number that is no bit is refused with its row, and nothing of its batch is taken") {
  const float bad = GENERATE(2.0F, -1.0F, 0.5F, NAN);
  const Floats batch{0, 1, 1, 1, 1, bad};
  const TempFolder folder;
  Builder builder(folder.index(), {.metric = Metric::hamming});
  check_error([&] { builder.add({batch, 2}); }, Errc::invalid_value, "row 2");
  builder.add(1, Floats{-0.0F, 1, 1});
  CHECK(builder.finish().count == 1);
  const Index index = Index::open(folder.index());
  CHECK(index.get(1)->vector == Doubles{0, 1, 1});
  check_error([&] { (void)index.search({batch, 3}); }, Errc::invalid_value, "row 1");
  check_error([&] { (void)index.search(Floats{0, 1}); }, Errc::dimension_mismatch);
}

TEST_CASE("two blank fingerprints are at 0 under jaccard, and at 1 from any other") {
  const Settings space{.dimensions = 64, .metric = Metric::jaccard, .type = ValueType::bits};
  Items items = items_for(space, {.count = GENERATE(std::size_t{1}, past_exact)});
  for (const int id : {7, 5}) items.push_back({id, Doubles(64)});
  const TempIndex index = Dataset(space, items).index();
  const Hits hits = index->search(Doubles(64), {.k = 3});
  REQUIRE(hits.size() == 3);
  CHECK(Hits(hits.begin(), hits.begin() + 2) == Hits{{5, 0}, {7, 0}});
  CHECK(hits[2].distance == 1);
  CHECK(index->join({.radius = 0}).at(0) == Pair{5, 7, 0});
}

TEST_CASE("a Hamming radius between two whole numbers finds what the lower one does") {
  const Settings space{.dimensions = 64, .metric = Metric::hamming, .type = ValueType::bits};
  const Dataset data = dataset_of(space);
  const TempIndex index = data.index();
  for (const double radius : {0.0, 3.0, 64.0}) {
    const Matrix queries = data.matrix().slice(0, 20);
    CHECK((hits_of(index->search(queries, {.radius = radius + 0.9})) ==
           hits_of(index->search(queries, {.radius = radius}))));
  }
  CHECK(index->count(data[0], {.radius = 1e300}) == data.size());
}

}  // namespace
}  // namespace nearstone::test
