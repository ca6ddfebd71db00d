#include "tests/support/support.h"

namespace nearstone::test {
namespace {

TEST_CASE("names are read in any letter case, and an unknown one lists the known") {
  CHECK(parse<Metric>("Cosine") == Metric::cosine);
  CHECK(parse<Kind>("KDTree") == Kind::kdtree);
  CHECK(parse<Metric>("haversine") == Metric::haversine);
  check_error([] { parse<SplitRule>("middle"); }, Errc::invalid_argument,
              "widest, median, mean, random, direction");
  CHECK(name_of(parse<ValueType>("UINT8")) == "uint8");
  check_error([] { parse<Metric>("l2"); }, Errc::invalid_argument,
              "euclidean, cosine, angular, dot");
}

TEST_CASE("sizes are read as people write them") {
  CHECK(parse_size("512MiB") == 512U << 20);
  CHECK(parse_size("1.5 GB") == 1'500'000'000);
  CHECK(parse_size("2g") == std::size_t{2} << 30);
  CHECK(parse_size("1000000") == 1'000'000);
  for (const char* text : {"", "MiB", "-1", "12 parsecs", "1,5GB", "inf", "nan", "1e30"}) {
    check_error([&] { parse_size(text); }, Errc::invalid_argument, "512MiB");
  }
}

}  // namespace
}  // namespace nearstone::test
