#include "tests/support/pairs.h"

#include <set>
#include <thread>

namespace nearstone::test {
namespace {

bool is_before(const Pair& a, const Pair& b) {
  return std::tie(a.left, a.distance, a.right) < std::tie(b.left, b.distance, b.right);
}

template <class Row>
auto append_to(std::vector<Row>& rows) {
  return [&rows, caller = std::this_thread::get_id()](std::span<const Row> part) {
    REQUIRE(std::this_thread::get_id() == caller);
    if constexpr (std::is_same_v<Row, Pair>) REQUIRE(std::ranges::is_sorted(part, is_before));
    rows.insert(rows.end(), part.begin(), part.end());
  };
}

}  // namespace

Pairs pairs_from(const Items& left, const std::vector<Hits>& hits, const SearchOptions& options,
                 bool with_itself) {
  Pairs pairs;
  for (std::size_t row = 0; row < hits.size(); ++row) {
    const Id& id = left[row].id;
    Hits others = hits[row];
    if (with_itself)
      std::erase_if(others,
                    [&](const Hit& hit) { return options.k ? hit.id == id : hit.id <= id; });
    for (const Hit& hit : part_of(others, options)) pairs.push_back({id, hit.id, hit.distance});
  }
  std::ranges::sort(pairs, is_before);
  return pairs;
}

Duplicates greedy_duplicates(Pairs pairs) {
  std::ranges::sort(pairs, {}, [](const Pair& pair) { return std::tie(pair.right, pair.left); });
  std::set<Id> dropped;
  Duplicates duplicates;
  for (const auto& [left, right, distance] : pairs) {
    if (!dropped.contains(left) && dropped.insert(right).second)
      duplicates.push_back({right, left, distance});
  }
  return duplicates;
}

Pairs streamed_pairs(const Index& index, const Index* other, const SearchOptions& options) {
  Pairs pairs;
  other != nullptr ? index.join(*other, options, append_to(pairs))
                   : index.join(options, append_to(pairs));
  std::ranges::sort(pairs, is_before);
  return pairs;
}

Duplicates streamed_duplicates(const Index& index, const Index* against,
                               const SearchOptions& options) {
  Duplicates duplicates;
  against != nullptr ? index.dedup(*against, options, append_to(duplicates))
                     : index.dedup(options, append_to(duplicates));
  return duplicates;
}

double recall_of_pairs(const Pairs& found, const Pairs& truth, const SearchOptions& options) {
  REQUIRE(std::ranges::adjacent_find(found, std::not_fn(is_before)) == found.end());
  REQUIRE(found.size() <= truth.size());
  double hits = 0;
  for (const Pair& pair : found) {
    const std::span own(std::ranges::lower_bound(truth, pair.left, {}, &Pair::left),
                        std::ranges::upper_bound(truth, pair.left, {}, &Pair::left));
    const bool may_miss =
        options.k && own.size() == options.k && pair.distance >= own.back().distance;
    if (!may_miss && !std::ranges::binary_search(own, pair, is_before)) FAIL("false pair " << pair);
    hits += pair.distance <= own.back().distance ? 1 : 0;
  }
  return truth.empty() ? 1 : hits / static_cast<double>(truth.size());
}

}  // namespace nearstone::test
