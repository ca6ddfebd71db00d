// Joins of one index and of two.
#include "tests/support/pairs.h"

namespace nearstone::test {
namespace {

void check_exact_join(const Index& index, const Index* other, const Items& left,
                      const std::vector<Hits>& hits, SearchOptions options) {
  INFO(describe(options) << (other != nullptr ? " with another index" : ""));
  const Pairs expected = pairs_from(left, hits, options, other == nullptr);
  options.exact = true;
  require_same(other != nullptr ? index.join(*other, options) : index.join(options), expected);
  require_same(streamed_pairs(index, other, options), expected);
}

TEST_CASE("equal items are paired once each, and none with itself") {
  Items items{{1, {2, 2}}, {2, {2, 2}}, {3, {2, 2}}, {4, {9, 9}}};
  const Settings settings = GENERATE(Settings{}, Settings{.family = Family::learned},
                                     Settings{.family = Family::pstable});
  const std::size_t crowd = GENERATE(std::size_t{0}, past_exact);
  for (std::size_t i = 0; i < crowd; ++i)
    items.push_back({10 + i, {20.0 + i % 50, 1.0 * (i - i % 50)}});
  CHECK(TempIndex(items, settings)->join({.radius = 0.5}) ==
        Pairs{{1, 2, 0}, {1, 3, 0}, {2, 3, 0}});
}

TEST_CASE("an exact join agrees with brute force for every kind and metric") {
  const Settings space = GENERATE(from_range(all_spaces()));
  for (const IdType id_type : {IdType::uint64, IdType::string}) {
    CAPTURE(space, id_type);
    const Spread spread = id_type == IdType::uint64 ? Spread::duplicates : Spread::clustered;
    const Dataset left = dataset_of(space, {spread, 40, 6, id_type});
    const Dataset right = dataset_of(space, {spread, 25, 6, IdType::uint64, 2});
    const TempIndex index = left.index();
    const TempIndex other = right.index();
    std::vector<Hits> within;
    std::vector<Hits> across;
    for (std::size_t row = 0; row < left.size(); ++row) {
      within.push_back(left.complete_answer(*index, left, row));
      across.push_back(right.complete_answer(*other, left, row));
    }
    const double radius = within[0][5].distance;
    for (const SearchOptions& options :
         std::vector<SearchOptions>{{.k = 1},
                                    {.k = 100},
                                    {.radius = radius},
                                    {.radius = std::nextafter(radius, 0)},
                                    {.radius = infinity},
                                    {.k = 3, .radius = radius}}) {
      check_exact_join(*index, nullptr, left.items, within, options);
      check_exact_join(*index, &*other, left.items, across, options);
      // A handle that is given as the other index is treated as one.
      check_exact_join(*index, &*index, left.items, within, options);
    }
  }
}

TEST_CASE("an exact join of a large index loses no pair, under a small memory too") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space, {.id_type = IdType::string});
  TempIndex index = data.index();
  const double radius = radius_for(*index, data.matrix(), 8);
  const auto hits = hits_of(index->search(data.matrix(), {.radius = radius, .exact = true}));
  index.reopen({.memory = least_memory, .threads = 3});
  check_exact_join(*index, nullptr, data.items, hits, {.radius = radius});
}

TEST_CASE("a join of two indexes holds its recall, whatever their sizes and types of id") {
  const Settings space = GENERATE(from_range(all_spaces()));
  CAPTURE(space);
  const Dataset small = dataset_of(space, {.count = 150, .id_type = IdType::string, .seed = 2});
  const Dataset large = dataset_of(space);
  const TempIndex few = small.index();
  const TempIndex many = large.index();
  const double radius = radius_for(*many, small.matrix(), 5);
  for (const SearchOptions& options : {SearchOptions{.k = 5}, SearchOptions{.radius = radius}}) {
    INFO(describe(options));
    const SearchOptions exact{.k = options.k, .radius = options.radius, .exact = true};
    const Pairs found = few->join(*many, options);
    CHECK(recall_of_pairs(found, few->join(*many, exact), options) >= 0.94);
    require_same(streamed_pairs(*few, &*many, options), found);
    require_same(
        many->join(*few, options),
        pairs_from(large.items, hits_of(few->search(large.matrix(), exact)), options, false));
  }
}

TEST_CASE("indexes of different kinds, families and stored types can be joined") {
  const Points points = points_of(Shape::grid, past_exact, 5);
  const std::vector<Settings> all{{.kind = Kind::kdtree},
                                  {.type = ValueType::uint8, .family = Family::learned},
                                  {.type = ValueType::float16, .family = Family::pstable},
                                  {.family = Family::pstable, .seed = 2}};
  Pairs truth;
  for (const Settings& left : all) {
    const TempIndex index(points.matrix(), left, scattered_ids(points.size(), IdType::string));
    for (const Settings& right : all) {
      CAPTURE(left, right);
      const TempIndex other(points.matrix(), right);
      if (truth.empty()) truth = index->join(*other, {.radius = 1});
      CHECK(recall_of_pairs(index->join(*other, {.radius = 1}), truth, {}) >= 0.94);
    }
  }
  CHECK(truth.size() > 2 * points.size());
}

TEST_CASE("a join gives the same pairs with any threads and memory, collected or streamed") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space, {.spread = Spread::duplicates, .originals = 500});
  TempIndex index = data.index();
  const SearchOptions options{.radius = radius_for(*index, data.matrix(), 5), .recall = 0.8};
  index.reopen({.threads = 1});
  const Pairs pairs = index->join(options);
  index.reopen({.memory = least_memory, .threads = 4});
  require_same(streamed_pairs(*index, nullptr, options), pairs);
}

TEST_CASE("more pairs than the memory holds are streamed, each once") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset one = dataset_of(space, {.count = 1});
  const std::size_t count = 2100;
  const TempFolder folder;
  Builder builder(folder.index(), space);
  for (std::size_t id = 0; id < count; ++id) builder.add(id, one[0]);
  builder.finish();
  std::vector<bool> seen(count * count);
  std::size_t total = 0;
  Index::open(folder.index(), {.memory = least_memory})
      .join({.radius = 0}, [&](std::span<const Pair> part) {
        REQUIRE(part.size_bytes() < least_memory);
        total += part.size();
        for (const auto& [left, right, distance] : part)
          seen.at(left.number() * count + right.number()) = left < right && distance == 0;
      });
  CHECK(total == count * (count - 1) / 2);
  CHECK(static_cast<std::size_t>(std::count(seen.begin(), seen.end(), true)) == total);
}

TEST_CASE("an index without items, or with one, has no pairs") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const TempIndex none(Items{}, space);
  const TempIndex one = dataset_of(space, {.count = 1}).index();
  for (const SearchOptions& options : {SearchOptions{.k = 1}, SearchOptions{.radius = infinity}}) {
    CHECK(none->join(options).empty());
    CHECK(one->join(options).empty());
    CHECK(none->join(*one, options).empty());
    CHECK(one->join(*none, options).empty());
  }
  CHECK(none->dedup({.radius = 1}).empty());
  CHECK(one->dedup({.radius = 1}).empty());
  CHECK(none->dedup(*one, {.radius = 1}).empty());
  CHECK(one->dedup(*none, {.radius = 1}).empty());
}

TEST_CASE("indexes that measure differently are not joined") {
  const auto refused = [](const TempIndex& left, const TempIndex& right, const std::string& words) {
    for (const Error& error : {error_of([&] { (void)left->join(*right, {.k = 1}); }),
                               error_of([&] { (void)right->dedup(*left, {.radius = 1}); })}) {
      CHECK((error.code() == Errc::invalid_argument || error.code() == Errc::dimension_mismatch));
      check_words(error, words);
    }
  };
  const Items items{{1, {1, 0}}};
  refused({items}, {items, {.metric = Metric::cosine}}, "cosine");
  refused({items}, {{{1, {1, 2, 3}}}}, "dimensions");
  refused({items, {.metric = Metric::minkowski, .p = 3}},
          {items, {.metric = Metric::minkowski, .p = 4}}, "minkowski");
  const Matrix text{Vector("a text")};
  refused(TempIndex(text), TempIndex(text, {.shingle = parse_shingle("chars:3")}), "chars:3");
  refused(TempIndex(text), TempIndex(Matrix(Set{"a"})), "text");
  refused(TempIndex(text), {items, {.metric = Metric::jaccard}}, "text");
}

TEST_CASE("a join or a dedup with options that make no sense is refused") {
  const TempIndex index({{1, {1, 0}}});
  const auto refused = [&](const SearchOptions& options, const std::string& words) {
    check_error([&] { (void)index->join(options); }, Errc::invalid_argument, words);
    check_error([&] { (void)index->join(*index, options); }, Errc::invalid_argument, words);
    check_error([&] { (void)index->dedup(options); }, Errc::invalid_argument, words);
    check_error([&] { (void)index->dedup(*index, options); }, Errc::invalid_argument, words);
  };
  refused({}, "radius");
  refused({.radius = std::nan("")}, "radius");
  refused({.similarity = 0.5}, "similarity");
  refused({.radius = 1, .recall = 0}, "recall");
  check_error([&] { (void)index->dedup({.k = 1, .radius = 1}); }, Errc::invalid_argument, "k");
}

TEST_CASE("a join or a dedup can be cancelled or thrown out of, and the handle stays usable") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space);
  const TempIndex index = data.index();
  const double radius = radius_for(*index, data.matrix(), 5);
  const Pairs pairs = index->join({.radius = radius});
  const std::vector<std::function<void(const SearchOptions&)>> calls{
      [&](const auto& options) { (void)index->join(options); },
      [&](const auto& options) { (void)index->join(*index, options); },
      [&](const auto& options) { (void)index->dedup(options); },
      [&](const auto& options) { (void)index->dedup(*index, options); }};
  for (const auto& call : calls) {
    check_error(
        [&] { call({.radius = radius, .progress = [](const Progress&) { return false; }}); },
        Errc::cancelled);
    call({.radius = radius, .progress = [&](const Progress& progress) {
            CHECK((progress.total == 0 || progress.done <= progress.total));
            return true;
          }});
  }
  const auto give_up = [&](auto part) {
    CHECK(index->search(data[0]).size() == default_k);  // A receiver may use the handle.
    throw std::length_error(std::to_string(part.size()));
  };
  CHECK_THROWS_AS(index->join({.radius = radius}, give_up), std::length_error);
  CHECK_THROWS_AS(index->dedup({.radius = radius}, give_up), std::length_error);
  require_same(index->join({.radius = radius}), pairs);
}

}  // namespace
}  // namespace nearstone::test
