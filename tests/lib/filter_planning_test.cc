// How the learned family answers under a filter, in an index large enough to have a choice.
#include <numeric>
#include <thread>

#include "lib/lsh/evenness.h"
#include "tests/support/filtered.h"

namespace nearstone::test {
namespace {

constexpr std::size_t count = 50'000;
constexpr std::size_t dimensions = 32;

// Both attributes are ranks: `lot` by chance, and `side` along the first dimension.
std::vector<Attributes> ranks_of(const Floats& values) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) { return values[row * dimensions]; });
  std::vector<Attributes> ranks(count);
  for (std::int64_t rank = 0; const std::size_t row : order)
    ranks[row] = {{"side", rank++}, {"lot", static_cast<std::int64_t>(row * 7919 % count)}};
  return ranks;
}

// Of queries that are asked one by one.
double single_recall(const Index& index, Matrix queries, const Where& where, double recall) {
  const Results truth = index.search(queries, {.k = 10, .exact = true, .where = where});
  const std::uint64_t matches = index.count_where(where);
  std::size_t found = 0;
  for (std::size_t query = 0; query < queries.rows; ++query) {
    const Hits hits = index.search(queries.row(query), {.recall = recall, .where = where});
    REQUIRE(hits.size() == std::min<std::uint64_t>(10, matches));
    const Hits right = truth.hits(query);
    for (const Hit& hit : hits) found += std::ranges::count(right, hit);
  }
  return static_cast<double>(found) / static_cast<double>(truth.offsets.back());
}

TEST_CASE("single filtered searches reach their recall, also where rows have been scattered") {
  const Floats values = clustered(count, dimensions, 1);
  const Floats asked = clustered(300, dimensions, 2);
  const std::vector<Attributes> ranks = ranks_of(values);
  TempIndex built({values, dimensions}, {}, {}, {}, ranks);
  const auto check = [&](const Index& index) {
    for (const char* text : {"lot < ?", "side < ?", "NOT side < ? OR lot IS NULL"}) {
      for (const std::int64_t bound : {40'000, 25'000, 10'000}) {
        CAPTURE(text, bound);
        CHECK(single_recall(index, {asked, dimensions}, {text, bound}, 0.8) >= 0.79);
      }
    }
  };
  check(*built);

  // The buckets that these join list their rows, and the rows that they leave are vacant.
  Index index = Index::open(built.index(), {.memory = least_memory, .writable = true});
  const Floats more = clustered(2000, dimensions, 3);
  index.add({more, dimensions}, {}, std::span(ranks).first(2000));
  CHECK(index.remove_where("lot BETWEEN 100 AND 999").removed >= 900);
  check(index);
}

TEST_CASE("a single search reads only some of the postings, and answers alike whatever is cached") {
  const Floats values = clustered(count, dimensions, 1);
  TempIndex index({values, dimensions}, {}, {}, {}, ranks_of(values));
  const Vector query = Matrix(values, dimensions).row(0);
  const SearchOptions options{.where = "lot < 25000", .show = {"lot"}};
  const Hits first = index->search(query, options);
  for (const Hit& hit : first) CHECK(std::get<std::int64_t>(hit.attributes["lot"]) < 25'000);
  CHECK(cost_of(*index, [&] { CHECK(index->count_where(options.where) == 25'000); }).pages_read >
        0);
  CHECK(index->search(query, options) == first);

  // More filters at once than are kept.
  std::vector<std::uint64_t> counts(40);
  {
    std::vector<std::jthread> threads;
    threads.reserve(counts.size());
    for (std::int64_t i = 0; i < std::ssize(counts); ++i)
      threads.emplace_back([&, i] { counts[i] = index->count_where({"side < ?", i}); });
  }
  for (std::size_t i = 0; i < counts.size(); ++i) CHECK(counts[i] == i);
}

TEST_CASE("matches count as even if chance has spread them, and not if they favour some buckets") {
  Random random(1);
  std::size_t even = 0;
  std::size_t uneven = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::array<lsh::Evenness, 2> walks;
    for (int bucket = 0; bucket < 20; ++bucket) {
      for (const int favour : {0, 1}) {
        std::size_t matches = 0;
        for (int item = 0; item < 200; ++item)
          matches += uniform(random) < 0.1 + 0.2 * favour * (bucket % 2) ? 1 : 0;
        walks.at(favour).add_bucket(matches, 200);
      }
    }
    even += walks[0].holds() ? 1 : 0;
    uneven += walks[1].holds() ? 0 : 1;
  }
  CHECK(even >= 97);
  CHECK(uneven == 100);
}

}  // namespace
}  // namespace nearstone::test
