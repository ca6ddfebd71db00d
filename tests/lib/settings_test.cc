// Which kind of index the settings choose, and which settings are kept or refused.
#include <cmath>

#include "tests/support/support.h"

namespace nearstone::test {
namespace {

Info info_of(std::size_t dimensions, const Settings& settings = {}) {
  return TempIndex({{1, Doubles(dimensions, 1)}}, settings)->info();
}

TEST_CASE("up to 16 dimensions get a kdtree, unless the settings imply otherwise") {
  CHECK(info_of(16).kind == Kind::kdtree);
  CHECK(info_of(17).kind == Kind::lsh);
  CHECK(info_of(2, {.metric = Metric::dot}).kind == Kind::lsh);
  CHECK(info_of(2, {.family = Family::learned}).kind == Kind::lsh);
  CHECK(info_of(17, {.split_rule = SplitRule::mean}).kind == Kind::kdtree);
  CHECK(info_of(max_kdtree_dimensions, {.kind = Kind::kdtree}).kind == Kind::kdtree);
}

TEST_CASE("info tells only what belongs to the kind") {
  const Info tree = info_of(2);
  CHECK(tree.split_rule == SplitRule::widest);
  CHECK(tree.leaves == 1);
  CHECK((!tree.family && !tree.p && tree.buckets == 0));
  const Info lsh = info_of(20);
  CHECK(lsh.family == Family::learned);
  CHECK(lsh.buckets == 1);
  CHECK((!lsh.split_rule && !lsh.p && lsh.leaves == 0 && lsh.depth == 0));
}

TEST_CASE("a kdtree reopens by its path alone with every setting, and is not built over") {
  const auto [measure, distance] = GENERATE(std::pair(Measure{Metric::manhattan}, 7.0),
                                            std::pair(Measure{Metric::minkowski, 0.1}, 3550.9));
  TempIndex index({{"one", {3, 4}}}, {.metric = measure.metric,
                                      .p = measure.p,
                                      .type = ValueType::int8,
                                      .split_rule = SplitRule::direction,
                                      .seed = 9,
                                      .mapping = "kept"});
  check_error([&] { const Builder builder(index.index()); }, Errc::already_exists, "force");
  index.reopen();
  const Info info = index->info();
  CHECK(info.count == 1);
  CHECK(info.kind == Kind::kdtree);
  CHECK(info.split_rule == SplitRule::direction);
  CHECK(info.metric == measure.metric);
  CHECK(info.p == measure.p);
  CHECK(info.dimensions == 2);
  CHECK(info.type == ValueType::int8);
  CHECK(info.id_type == IdType::string);
  CHECK(info.mapping == "kept");
  CHECK(info.bytes == index.summary.bytes);
  CHECK(index->search(Floats{0, 0}).at(0).distance == Approx(distance).epsilon(1e-4));
}

TEST_CASE("settings that contradict each other are refused before anything is made") {
  const TempFolder folder;
  const auto refused = [&](const Settings& settings, const std::string& words) {
    check_error([&] { const Builder builder(folder.index(), settings); }, Errc::invalid_argument,
                words);
  };
  refused({.metric = Metric::dot, .kind = Kind::kdtree}, "dot");
  refused({.metric = Metric::dot, .split_rule = SplitRule::mean}, "dot");
  refused({.kind = Kind::kdtree, .family = Family::learned}, "family");
  refused({.kind = Kind::lsh, .split_rule = SplitRule::mean}, "split");
  refused({.family = Family::learned, .split_rule = SplitRule::mean}, "split");
  refused({.dimensions = max_kdtree_dimensions + 1, .kind = Kind::kdtree}, "1024");
  refused({.metric = Metric::haversine, .kind = Kind::lsh}, "kdtree");
  refused({.dimensions = 3, .metric = Metric::haversine}, "latitude");
  refused({.p = 2}, "minkowski");
  refused({.metric = Metric::minkowski}, "p");
  for (const double p : {0.0, -1.0, infinity, std::nan("")})
    refused({.metric = Metric::minkowski, .p = p}, "above 0");
  refused({.split_rule = static_cast<SplitRule>(99)}, "99");
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("first rows that do not suit the settings are refused, and fix nothing") {
  const auto [settings, dimensions, words] =
      GENERATE(std::tuple(Settings{.metric = Metric::haversine}, 3, "latitude"),
               std::tuple(Settings{.kind = Kind::kdtree}, 1025, "1024"),
               std::tuple(Settings{.type = ValueType::float64}, 17, "float64"));
  const Doubles row(dimensions, 1);
  const TempFolder folder;
  Builder builder(folder.index(), settings);
  check_error([&] { builder.add(1, row); }, Errc::invalid_argument, words);
  builder.add(1, Doubles{1, 2});
  builder.finish();
  CHECK(Index::open(folder.index()).info().kind == Kind::kdtree);
}

TEST_CASE("a kdtree refuses probes") {
  const TempIndex index({{1, {1, 2}}});
  check_error(
      [&] {
        (void)index->search(Floats{1, 2}, {.probes = 3});
      },
      Errc::invalid_argument, "probes");
}

}  // namespace
}  // namespace nearstone::test
