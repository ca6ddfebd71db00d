// Answers in flat columns and in parts, and the callbacks that run while a search does.
#include <thread>

#include "tests/support/judge.h"

namespace nearstone::test {
namespace {

std::size_t bytes_of(const Results& part) {
  std::size_t bytes =
      part.numbers.size_bytes() + part.distances.size_bytes() + part.vectors.size_bytes();
  for (const std::string& text : part.texts) bytes += text.size();
  return bytes;
}

// Items on a line whose ids and places fill more than the least memory. Row r lies at r / 4,
// rounded down, and ids fall as rows rise.
class VastIndex {
 public:
  VastIndex(Kind kind, IdType id_type)
      : id_type_(id_type), count_(id_type == IdType::string ? 24'000 : 1'100'000) {
    // The many items take a metric that needs no calibration. On a line it is the same.
    const Metric metric = id_type == IdType::string ? Metric::euclidean : Metric::manhattan;
    Builder builder(folder_.index(), {.metric = metric, .kind = kind}, {.memory = least_memory});
    for (std::size_t row = 0; row < count_; ++row) builder.add(id_of(row), Floats{place_of(row)});
    builder.finish();
  }

  [[nodiscard]] Index open() const {
    return Index::open(folder_.index(), {.memory = least_memory});
  }
  [[nodiscard]] std::size_t count() const { return count_; }

  // In their order from a query at 0.
  [[nodiscard]] Hit hit(std::size_t rank) const { return {id_of(rank ^ 3), place_of(rank)}; }
  [[nodiscard]] Item item(std::size_t rank) const {
    return {id_of(count_ - 1 - rank), {place_of(count_ - 1 - rank)}};
  }

 private:
  static float place_of(std::size_t row) { return static_cast<float>(row >> 2); }
  [[nodiscard]] Id id_of(std::size_t row) const {
    const std::size_t number = 9'000'000 - row;
    return id_type_ == IdType::string ? Id(std::string(900, 'x') + std::to_string(number))
                                      : Id(number);
  }

  TempFolder folder_;
  IdType id_type_;
  std::size_t count_;
};

// Checks the parts of a stream as they come, and returns the size of each query's answer.
template <class Found>
std::vector<std::size_t> sizes_of(const std::function<void(const ResultsCallback&)>& stream,
                                  std::vector<Found> (Results::*answer_to)(std::size_t) const,
                                  const std::function<Found(std::size_t rank)>& expected) {
  std::vector<std::size_t> sizes;
  stream([&](std::size_t first, const Results& part) {
    REQUIRE(bytes_of(part) < least_memory / 2);
    REQUIRE((first == sizes.size() || (first + 1 == sizes.size() && part.size() == 1)));
    sizes.resize(first + part.size());
    for (std::size_t i = 0; i < part.size(); ++i) {
      for (const Found& found : (part.*answer_to)(i)) {
        const Found truth = expected(sizes[first + i]++);
        if (found != truth) REQUIRE(found == truth);
      }
    }
  });
  return sizes;
}

TEST_CASE("an answer larger than the memory comes in parts, in order") {
  using Sizes = std::vector<std::size_t>;
  const Kind kind = GENERATE(from_range(kinds));
  const IdType id_type = GENERATE(IdType::uint64, IdType::string);
  CAPTURE(kind, id_type);
  const VastIndex vast(kind, id_type);
  const std::size_t count = vast.count();
  const Index index = vast.open();

  const auto search = [&](const Floats& queries, const SearchOptions& options) {
    return sizes_of<Hit>(
        [&](const auto& receive) {
          index.search({queries, 1}, options, receive);
        },
        &Results::hits, [&](std::size_t rank) { return vast.hit(rank); });
  };
  // Empty answers on both sides of a vast one.
  CHECK(search({-1e9, 0, -1e9}, {.radius = 1e6, .exact = true}) == Sizes{0, count, 0});
  CHECK(search({0}, {.k = count - 2}) == Sizes{count - 2});
  CHECK(index.count(Floats{0}, {.radius = 1e6, .exact = true}) == count);

  const SearchOptions all{.radius = 1e30};  // Even an approximate search misses nothing then.
  CHECK(sizes_of<Hit>([&](const auto& receive) { index.search_like(vast.hit(0).id, all, receive); },
                      &Results::hits,
                      [&](std::size_t rank) { return vast.hit(rank + 1); }) == Sizes{count - 1});

  const Floats min{-2, 0, static_cast<float>(vast.hit(count - 1).distance)};
  const Floats max{-1, 1e6, 1e6};
  CHECK(sizes_of<Item>(
            [&](const auto& receive) {
              index.box({min, 1}, {max, 1}, {}, receive);
            },
            &Results::items,
            [&](std::size_t rank) { return vast.item(rank); }) == Sizes{0, count, 4});
}

TEST_CASE("many small answers that together outgrow the memory come in parts") {
  const Points points = points_of(Shape::cloud, 14'000, 2);
  TempIndex index(points.matrix());
  const Results whole = index->search(points.matrix(), {.k = 90});
  REQUIRE(bytes_of(whole) > least_memory);
  index.reopen({.memory = least_memory, .threads = 3});
  std::size_t next = 0;
  index->search(points.matrix(), {.k = 90}, [&](std::size_t first, const Results& part) {
    REQUIRE(first == next);
    REQUIRE(bytes_of(part) < least_memory / 2);
    for (std::size_t i = 0; i < part.size(); ++i) require_same(part.hits(i), whole.hits(next++));
  });
  CHECK(next == points.size());
}

TEST_CASE("results lie in flat columns that outlive the index") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats queries{0, 50, 9};
  const Floats ends{4, 60, 9};
  const Results hits = TempIndex({{7, {1}}, {5, {3}}, {6, {9}}}, {.kind = kind})
                           ->search({queries, 1}, {.radius = 3});
  CHECK(std::ranges::equal(hits.offsets, std::array{0U, 2U, 2U, 3U}));
  CHECK(std::ranges::equal(hits.numbers, std::array{7U, 5U, 6U}));
  CHECK(std::ranges::equal(hits.distances, Doubles{1, 3, 0}));
  CHECK((hits.texts.empty() && hits.vectors.empty()));
  CHECK(hits.id(2) == 6);

  const Results items =
      TempIndex({{"b", {1}}, {"a", {3}}}, {.kind = kind})->box({queries, 1}, {ends, 1});
  CHECK(std::ranges::equal(items.offsets, std::array{0U, 2U, 2U, 2U}));
  CHECK(std::ranges::equal(items.texts, std::array{"a", "b"}));
  CHECK(std::ranges::equal(items.vectors, Doubles{3, 1}));
  CHECK((items.numbers.empty() && items.distances.empty()));
}

TEST_CASE("a batch of no queries has no answers") {
  const TempIndex index({{1, {1, 2}}}, {.kind = GENERATE(from_range(kinds))});
  const Matrix none(nullptr, ValueType::float32, 0, 2);
  CHECK(index->search(none).size() == 0);
  CHECK(index->box(none, none).size() == 0);
  CHECK(index->count(none, {.radius = 1}).empty());
  CHECK(index->count_box(none, none).empty());
  CHECK(streamed_hits(*index, none, {}).empty());
  CHECK(streamed_items(*index, none, none).empty());
}

// Long calls on an index of either kind.
class Calls {
 public:
  Calls(Kind kind, std::size_t threads) : index_(rows_, {.kind = kind}) {
    index_.reopen({.memory = least_memory, .threads = threads});
  }

  using Call = std::function<void(const ProgressCallback&, const ResultsCallback&)>;

  [[nodiscard]] std::vector<Call> streaming() const {
    return {[this](const auto& progress, const auto& receive) {
              index_->search(rows_, {.progress = progress}, receive);
            },
            [this](const auto& progress, const auto& receive) {
              index_->box(few_, few_, {.progress = progress}, receive);
            }};
  }

  [[nodiscard]] std::vector<Call> all() const {
    std::vector<Call> calls = streaming();
    calls.insert(calls.end(), {[this](const auto& progress, const auto&) {
                                 (void)index_->search(rows_, {.progress = progress});
                               },
                               [this](const auto& progress, const auto&) {
                                 (void)index_->count(rows_, {.radius = 1, .progress = progress});
                               },
                               [this](const auto& progress, const auto&) {
                                 (void)index_->box(few_, few_, {.progress = progress});
                               },
                               [this](const auto& progress, const auto&) {
                                 (void)index_->count_box(few_, few_, {.progress = progress});
                               }});
    return calls;
  }

  void check_usable() const {
    const Matrix some = rows_.slice(5, 40);
    CHECK(index_->search(rows_.row(5), {.k = 1}) == Hits{{5, 0}});
    CHECK(streamed_hits(*index_, some, {.k = 1, .exact = true}).at(39) == Hits{{44, 0}});
    CHECK(index_->count_box(some, some) == std::vector<std::uint64_t>(40, 1));
  }

 private:
  Floats values_ = clustered(2000, 4, 1);
  Matrix rows_{values_, 4};
  Matrix few_ = rows_.slice(0, 500);
  TempIndex index_;
};

void ignore(std::size_t /*first_query*/, const Results& /*part*/) {}

TEST_CASE("progress can cancel any long call, or throw out of it, and the handle stays usable") {
  const Kind kind = GENERATE(from_range(kinds));
  const Calls calls(kind, 1);  // Other threads might finish before progress is asked.
  std::size_t number = 0;
  for (const auto& call : calls.all()) {
    CAPTURE(kind, number++);
    check_error([&] { call([](const Progress&) { return false; }, ignore); }, Errc::cancelled);
    CHECK_THROWS_AS(call([](const Progress&) -> bool { throw std::domain_error("mine"); }, ignore),
                    std::domain_error);
    calls.check_usable();
  }
}

TEST_CASE("an exception from the receiver ends the stream, and the handle stays usable") {
  const Calls calls(GENERATE(from_range(kinds)), 3);
  for (const auto& call : calls.streaming()) {
    int parts = 0;
    const auto refuse = [&](std::size_t, const Results&) {
      ++parts;
      throw std::domain_error("mine");
    };
    CHECK_THROWS_AS(call({}, refuse), std::domain_error);
    CHECK(parts == 1);
    calls.check_usable();
  }
}

TEST_CASE("a callback runs on the calling thread, and may search the same handle") {
  const std::size_t threads = GENERATE(1, 3);
  const Calls calls(GENERATE(from_range(kinds)), threads);
  const auto caller = std::this_thread::get_id();
  for (const auto& call : calls.all()) {
    int reports = 0;
    call(
        [&](const Progress& progress) {
          REQUIRE(std::this_thread::get_id() == caller);
          CHECK((progress.total == 0 || progress.done <= progress.total));
          if (++reports < 3) calls.check_usable();
          return true;
        },
        [&](std::size_t first, const Results& part) {
          calls.check_usable();
          CHECK(part.id(0) == first);  // The inner searches have left this part alone.
        });
    if (threads == 1) CHECK(reports > 0);
  }
}

}  // namespace
}  // namespace nearstone::test
