// What a kdtree stores, and how it is read back under a small budget.
#include <set>
#include <thread>

#include "tests/support/judge.h"

namespace nearstone::test {
namespace {

TEST_CASE("the stored structure of a kdtree can be dumped") {
  const TempIndex index({{"b\n", {1, 5}}, {"a", {2, 0.1}}});
  CHECK(dump_of(*index) ==
        R"(kdtree widest format=1 metric=euclidean type=float64 dimensions=2 ids=string count=2
subtree 0:
  node 0: leaf 0 count=2 from (1,0.1) to (2,5)
leaf 0:
  row 0: "b\n"=(1,5)
  row 1: "a"=(2,0.1)
)");
}

TEST_CASE("the number of threads does not change a kdtree") {
  const SplitRule rule = GENERATE(from_range(split_rules));
  // One rule is enough for the build on disk.
  const bool on_disk = rule == SplitRule::random;
  const Points points = points_of(Shape::grid, on_disk ? 250'000 : 20'000, on_disk ? 4 : 8);
  const auto dump_with = [&](std::size_t threads) {
    return dump_of(*TempIndex(points.matrix(), {.split_rule = rule}, {},
                              {.memory = least_memory, .threads = threads}));
  };
  CAPTURE(rule);
  CHECK((dump_with(1) == dump_with(4)));
}

TEST_CASE("each split rule, and each seed of a random one, makes a tree of its own") {
  Points points = points_of(Shape::cloud, 2000, 3);
  for (std::size_t i = 0; i < points.values.size(); i += 3) points.values[i + 2] *= 9;
  const auto tree_with = [&](const Settings& settings) {
    const std::string dump = dump_of(*TempIndex(points.matrix(), settings));
    return dump.substr(dump.find('\n'));
  };
  std::set<std::string> trees;
  for (const SplitRule rule : split_rules) trees.insert(tree_with({.split_rule = rule}));
  for (const SplitRule rule : {SplitRule::random, SplitRule::direction})
    trees.insert(tree_with({.split_rule = rule, .seed = 2}));
  CHECK(trees.size() == split_rules.size() + 2);
}

TEST_CASE("a kdtree larger than its memory gives many threads the same answers") {
  const IdType id_type = GENERATE(IdType::uint64, IdType::string);
  const bool direct_io = id_type == IdType::uint64;
  CAPTURE(id_type);
  const Points points = points_of(Shape::cloud, 400'000, 5);
  const Points queries = points_of(Shape::cloud, 300, 5, ValueType::float64, 2);
  const std::vector<Id> ids = scattered_ids(points.size(), id_type);
  const auto expected = hits_of(TempIndex(points.matrix(), {}, ids)->search(queries.matrix()));

  TempIndex index(points.matrix(), {}, ids,
                  {.memory = least_memory, .threads = 3, .direct_io = direct_io});
  REQUIRE(index.summary.bytes > least_memory);
  index.reopen({.memory = least_memory, .threads = 3, .direct_io = direct_io});
  std::vector<std::vector<Hits>> answers(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    threads.emplace_back([&] { answers[0] = hits_of(index->search(queries.matrix())); });
    for (auto& answer : std::span(answers).subspan(1)) {
      threads.emplace_back([&] {
        for (std::size_t i = 0; i < queries.size(); ++i)
          answer.push_back(index->search(queries[i]));
      });
    }
  }
  for (const auto& answer : answers) require_same(answer, expected);
  CHECK(index->stats().pages_read > index->info().leaves);  // Pages did give way.
}

TEST_CASE("a kdtree that is built on disk agrees with brute force") {
  const Measure measure =
      GENERATE(Measure{Metric::euclidean}, Measure{Metric::cosine}, Measure{Metric::haversine});
  CAPTURE(measure);
  const Points points = points_of(Shape::globe, 30'000, 2);
  // Long ids make few rows outgrow the memory.
  std::vector<Id> ids = scattered_ids(points.size(), IdType::string);
  for (Id& id : ids) id = id.to_string() + std::string(600, '.');
  TempIndex index(points.matrix(), {.metric = measure.metric}, ids, {.memory = least_memory});
  index.reopen({.memory = least_memory});
  const Judge judge(*index, points, ids);
  judge.check_searches(points_of(Shape::globe, 1, 2, ValueType::float64, 2));
  judge.check_boxes(4);
}

TEST_CASE("a build on disk that is cancelled at any point leaves nothing behind") {
  const Points points = points_of(Shape::cloud, 300'000, 3);
  const TempFolder folder;
  const auto build = [&](const ProgressCallback& progress) {
    Builder builder(folder.index(), {},
                    {.memory = least_memory, .threads = 1, .progress = progress});
    builder.add(points.matrix());
    builder.finish();
  };
  std::size_t calls = 0;
  build([&](const Progress&) { return ++calls > 0; });
  std::filesystem::remove_all(folder.index());
  for (const std::size_t tenths : {3, 5, 7, 9}) {
    std::size_t left = calls * tenths / 10;
    check_error([&] { build([&](const Progress&) { return --left > 0; }); }, Errc::cancelled);
    CHECK(std::filesystem::is_empty(folder.path()));
  }
}

}  // namespace
}  // namespace nearstone::test
