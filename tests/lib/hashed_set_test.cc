// Stored hashes never change. The numbers here are from xxHash's own library.
#include "lib/sets/hashed_set.h"

#include <map>

#include "tests/support/support.h"

namespace nearstone::test {
namespace {

using Weights = std::map<std::uint64_t, double>;

Weights hashed(Vector value, const char* shingle = "words:3", Metric metric = Metric::jaccard) {
  sets::SetMaker maker(metric, parse_shingle(shingle));
  const sets::HashedSet set(maker.make(value), metric);
  Weights weights;
  for (std::size_t i = 0; i < set.size(); ++i) {
    REQUIRE((weights.empty() || weights.rbegin()->first < set.hash(i)));
    weights[set.hash(i)] = set.weight(i);
  }
  return weights;
}

TEST_CASE("a string token is XXH3 of its bytes, and a number that of its eight under the seed 1") {
  CHECK(hashed(Set{"", "token", std::string(300, 'x'), "token"}) ==
        Weights{{0x2d06800538d394c2, 1}, {0xae23c8ed1a12e619, 1}, {0xa5d1b4607dc83554, 1}});
  CHECK(hashed(Set{0, 7, -1}) ==
        Weights{{0x9e51ad6d2f3e695c, 1}, {0xa409ca3d6061b510, 1}, {0x7b016d4ccc01c9bf, 1}});
  CHECK(hashed(WeightedSet{{7, 0.5}, {"a", 3}, {7, 2}, {0, 0}}, "words:3",
               Metric::weighted_jaccard) ==
        Weights{{0xa409ca3d6061b510, 2.5}, {0xe6c632b61e964e1f, 3}});
}

TEST_CASE("a shingle is XXH3 of its folded units, with one space for each gap") {
  CHECK(hashed("The quick, FOX\njumps.") ==
        Weights{{0xe0afb3e41ff8cf54, 1}, {0x8f3f21ba56f8e1b9, 1}});
  CHECK(hashed("Straße北京") == Weights{{0x9caec7fc36ac13b7, 1}});
  CHECK(hashed(" AB \t E\u0301 ", "chars:3") ==
        Weights{{0xf8364a62a6f5676e, 1}, {0xf737072395ea6e01, 1}});
  CHECK(hashed("? !") == Weights{{0xa04b89a0095c83f5, 1}});
  CHECK(hashed("a A a", "words:1", Metric::weighted_jaccard) == Weights{{0xe6c632b61e964e1f, 3}});
}

TEST_CASE("the hashes of a set ascend and are distinct, at any size") {
  for (const std::int64_t size : {0, 1, 2, 63, 64, 199, 200, 201, 5000}) {
    Set set;
    for (std::int64_t i = 0; i < 2 * size; ++i) set.add(i % size);
    CHECK(std::ssize(hashed(set)) == size);
    CHECK(std::ranges::count(hashed(set, "words:3", Metric::weighted_jaccard), 2,
                             &Weights::value_type::second) == size);
  }
}

}  // namespace
}  // namespace nearstone::test
