// What holds for every family: exact answers, stored values, and the same index every time.
#include <thread>

#include "tests/support/spaces.h"

namespace nearstone::test {
namespace {

TEST_CASE("exact search agrees with brute force in every classic family") {
  const Settings space = GENERATE(from_range(classic_spaces()));
  Random random(classic_spaces().size() + space.dimensions.value_or(0));
  for (const Spread spread : spreads) {
    CAPTURE(space, spread);
    const Dataset data =
        dataset_of(space, {.spread = spread,
                           .count = spread == Spread::duplicates ? past_exact : 1 + random() % 400,
                           .id_type = random() % 2 == 0 ? IdType::uint64 : IdType::string});
    const Dataset queries = dataset_of(space, {.spread = spread, .count = 2, .seed = 2});
    const TempIndex index = data.index();
    check_parts(
        *index, queries.matrix(),
        {data.complete_answer(*index, queries, 0), data.complete_answer(*index, queries, 1)});
    check_parts_like(*index, data.items.back().id,
                     data.complete_answer(*index, data, data.size() - 1));
    for (std::size_t row = 0; row < data.size(); row += 7)
      REQUIRE(index->get(data.items[row].id) == data.items[row]);
  }
}

TEST_CASE("hyperplane and pstable lose nothing exact to ties, overflow or underflow") {
  const std::array<Measure, 4> served{
      {{Metric::cosine}, {Metric::euclidean}, {Metric::manhattan}, {Metric::minkowski, 0.1}}};
  std::uint64_t turn = 0;
  for (const Shape shape : hard_shapes) {
    const Measure measure = served[++turn % served.size()];
    check_against_brute_force(
        {.shape = shape,
         .count = past_exact,
         .dimensions = 1 + turn % 5,
         .measure = measure,
         .type = ValueType::float32,
         .rule = std::nullopt,
         .seed = turn,
         .family = measure.metric == Metric::cosine ? Family::hyperplane : Family::pstable});
  }
}

TEST_CASE("a search gives k hits, and the same ones singly, in a batch and in many threads") {
  const Settings space = GENERATE(from_range(lsh_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space);
  const Dataset queries = dataset_of(space, {.count = 12, .originals = 240, .seed = 2});
  TempIndex index = data.index();
  const double radius = radius_for(*index, data.matrix(), 8);
  for (const SearchOptions& options :
       {SearchOptions{.k = 50, .recall = 0.5}, SearchOptions{.radius = radius, .recall = 0.5}}) {
    INFO(describe(options));
    index.reopen({.memory = least_memory, .threads = 3});
    std::vector<std::vector<Hits>> answers(3);
    {
      std::vector<std::jthread> threads;
      threads.reserve(answers.size());
      for (auto& answer : answers) {
        threads.emplace_back([&] {
          for (std::size_t query = 0; query < queries.size(); ++query)
            answer.push_back(index->search(queries[query], options));
        });
      }
    }
    const auto batch = hits_of(index->search(queries.matrix(), options));
    for (const auto& answer : answers) require_same(answer, batch);
    require_same(streamed_hits(*index, queries.matrix(), options), batch);
    for (std::size_t query = 0; query < queries.size(); ++query) {
      data.check_hits(batch[query], queries, query);
      CHECK(batch[query].size() ==
            (options.k ? *options.k : index->count(queries[query], options)));
    }
  }
  CHECK(index->search(queries[0], {.k = 2 * data.size(), .recall = 0.999}).size() >=
        data.size() * 99 / 100);
  require_same(hits_of(index->search(queries.matrix(), {.recall = 1})),
               hits_of(index->search(queries.matrix(), {.exact = true})));
}

TEST_CASE("in a classic family every stored value finds itself and all its equals") {
  const Settings space = GENERATE(from_range(classic_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space, {.spread = Spread::duplicates});
  const TempIndex index = data.index();
  const Matrix some = data.matrix().slice(0, 60);
  require_same(hits_of(index->search(some, {.radius = 0})),
               hits_of(index->search(some, {.radius = 0, .exact = true})));
  for (const Hits& hits : hits_of(index->search(data.matrix(), {.k = 1})))
    REQUIRE(hits.at(0).distance == 0);
}

TEST_CASE("a classic index holds the last row of each id, and nothing of the earlier ones") {
  const Settings space = GENERATE(from_range(classic_spaces()));
  const IdType id_type = space.dimensions ? IdType::uint64 : IdType::string;
  CAPTURE(space);
  Items items = items_for(space, {.count = past_exact + 500, .id_type = id_type});
  for (std::size_t row = 0; row < 500; ++row) items[past_exact + row].id = items[row % 300].id;
  const Dataset data(space, items);
  const TempIndex index = data.index({.memory = least_memory});
  CHECK(index.summary.replaced == 500);
  CHECK(index->size() == past_exact);
  for (std::size_t row = 0; row < 300; row += 5) {
    REQUIRE(index->get(items[row].id) == items[data.row_of(items[row].id)]);
    data.check_hits(index->search(data[row]), data, row);
  }
  dump_of(*index);
}

TEST_CASE("the seed changes a classic index, and the number of threads does not") {
  Settings space = GENERATE(from_range(classic_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space);
  const std::string dump = dump_of(*data.index({.threads = 1}));
  CHECK((dump == dump_of(*data.index({.threads = 4}))));
  space.seed = 2;
  const TempIndex other(data.matrix(), space, ids_of(data.items));
  // The tables of `bits` are plain runs of the code.
  if (space.metric != Metric::hamming) CHECK((dump != dump_of(*other)));
}

TEST_CASE("a classic index without items answers every call") {
  const Settings space = GENERATE(from_range(classic_spaces()));
  CAPTURE(space);
  const Dataset query = dataset_of(space, {.count = 1});
  const TempIndex index(Items{}, space);
  CHECK(index->size() == 0);
  CHECK(index->info().type == space.type);
  CHECK(index->search(query[0]).empty());
  CHECK(index->search(query[0], {.probes = 5}).empty());
  CHECK(index->count(query[0], {.radius = infinity}) == 0);
  CHECK(index->search(query.matrix().slice(0, 0)).size() == 0);
  CHECK_FALSE(index->get(0));
  CHECK(index->recall().at(0).recall == 1);
  CHECK(dump_of(*index).find("count=0") != std::string::npos);
}

TEST_CASE("a classic index that is larger than its memory gives the same answers") {
  const Settings space = GENERATE(from_range(some_spaces()));
  if (space.kind || space.family == Family::learned) return;
  CAPTURE(space);
  Items items = items_for(space, {.count = 30'000, .originals = 3000, .id_type = IdType::string});
  // Long ids make few rows outgrow the memory.
  for (Item& item : items) item.id = item.id.to_string() + std::string(600, '.');
  const Dataset data(space, std::move(items));
  const Matrix queries = data.matrix().slice(0, 50);
  TempIndex index = data.index({.memory = least_memory});
  const SearchOptions options{.radius = radius_for(*index, queries, 5)};
  const Results found = index->search(queries, options);
  CHECK(recall_of(found, index->search(queries, {.radius = options.radius, .exact = true})) >=
        0.94);
  for (std::size_t query = 0; query < queries.rows; ++query)
    data.check_hits(found.hits(query), data, query);
  index.reopen({.memory = least_memory, .direct_io = true});
  require_same(hits_of(index->search(queries, options)), hits_of(found));
  index.reopen({.preload = true});
  require_same(hits_of(index->search(queries, options)), hits_of(found));
}

}  // namespace
}  // namespace nearstone::test
