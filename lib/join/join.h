// Pairs the items of one index with their neighbours, in itself or in another.
#pragma once

#include "lib/query/stored_queries.h"
#include "nearstone/index.h"

namespace nearstone::join {

// What to ask `right` for each item of `left`, which may be the same engine.
struct Join {
  query::Engine& left;
  query::Engine& right;
  query::SharedMatches left_matches;  // If only these are to be asked for.
  query::Question question;           // Without queries.
  const ProgressCallback& progress;
};

// By left, distance and right.
std::vector<Pair> sorted(std::vector<Pair> pairs);

// Within one engine no item meets itself, and without a k each pair comes once.
void find_pairs(const Join& join, bool is_within_one, const PairsCallback& receive);

// Reports that a block begins, and returns what reports a search for its items as part of the
// whole.
ProgressCallback progress_of(const Join& join, const query::StoredQueries& block);

}  // namespace nearstone::join
