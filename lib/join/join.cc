#include "lib/join/join.h"

#include <algorithm>
#include <tuple>

#include "lib/query/delivery.h"
#include "lib/query/ids.h"
#include "lib/query/stored_queries.h"
#include "storage/order.h"

namespace nearstone::join {

std::vector<Pair> sorted(std::vector<Pair> pairs) {
  const auto comes_before = [](const Pair& a, const Pair& b) {
    return std::tie(a.left, a.distance, a.right) < std::tie(b.left, b.distance, b.right);
  };
  if (std::ranges::is_sorted(pairs, comes_before)) return pairs;
  std::vector<std::uint64_t> order(pairs.size());
  const auto prefix_of = [&](std::size_t i) {
    return pairs[i].left.number() | storage::from_big_endian<std::uint64_t>(pairs[i].left.text());
  };
  storage::find_order(
      std::span(order), storage::spread_out(order.size(), prefix_of), storage::sort_many,
      [&](std::size_t a, std::size_t b) { return comes_before(pairs[a], pairs[b]); });
  std::vector<Pair> arranged;
  arranged.reserve(pairs.size());
  for (const std::size_t i : order) arranged.push_back(std::move(pairs[i]));
  return arranged;
}

ProgressCallback progress_of(const Join& join, const query::StoredQueries& block) {
  if (!join.progress) return {};
  ProgressCallback progress = [&](const Progress& within) {
    const storage::Row row = block.row(std::min<std::uint64_t>(within.done, block.size() - 1));
    return join.progress({"joining", number_of(row), join.left.meta().rows});
  };
  query::report(progress, {});
  return progress;
}

void find_pairs(const Join& join, bool is_within_one, const PairsCallback& receive) {
  const storage::Meta& meta = join.left.meta();
  const bool is_once = is_within_one && join.question.request.k == query::Request().k;
  const std::size_t part_size =
      2 * storage::mib /
      (sizeof(Pair) + 2 * (64 + std::max(meta.longest_id, join.right.meta().longest_id)));
  std::vector<Pair> part;
  const auto hand_on = [&] {
    part = sorted(std::move(part));
    if (!part.empty()) receive(part);
    part.clear();
  };
  const auto marks =
      is_within_one ? join.left.screen(join.question.request, join.question.effort, join.progress)
                    : std::vector<bool>();
  query::for_each_block(
      join.left, marks, join.left_matches.get(), [&](query::StoredQueries& block) {
        query::Question question = join.question;
        question.batch = block.batch();
        question.batch.only_later_rows = is_once;
        if (!is_within_one) {
          question.batch.left_out = {};
          // Values were checked when they were stored, and only a conversion can spoil them.
          if (metric::query_type(meta.value_type) !=
              metric::query_type(join.right.meta().value_type))
            metric::Converter(join.right.meta()).check(question.batch.queries);
        }
        const auto add_pairs = [&](std::size_t first, const Results& hits) {
          for (std::size_t query = 0; query < hits.size(); ++query) {
            if (hits.offsets[query] == hits.offsets[query + 1]) continue;
            const Id own = query::id_of(block.key(first + query), meta.id_type);
            for (std::size_t hit = hits.offsets[query]; hit < hits.offsets[query + 1]; ++hit) {
              Pair& pair = part.emplace_back(Pair{own, hits.id(hit), hits.distances[hit]});
              if (is_once && pair.right < pair.left) std::swap(pair.left, pair.right);
              if (part.size() == part_size) hand_on();
            }
          }
        };

        query::stream(join.right, question, add_pairs, progress_of(join, block));
      });
  hand_on();
}

}  // namespace nearstone::join
