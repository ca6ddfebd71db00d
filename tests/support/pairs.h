// Judges joins and dedups.
#pragma once

#include "tests/support/spaces.h"

namespace nearstone::test {

using Pairs = std::vector<Pair>;
using Duplicates = std::vector<Duplicate>;

// The pairs of a join, from the hits of each of `left` among the right items. In a join of an index
// with itself, those hits include the item.
Pairs pairs_from(const Items& left, const std::vector<Hits>& hits, const SearchOptions& options,
                 bool with_itself);
// What dedup drops, given every pair within its radius.
Duplicates greedy_duplicates(Pairs pairs);

// The streaming calls, whose parts must be sorted and come on the calling thread.
Pairs streamed_pairs(const Index& index, const Index* other, const SearchOptions& options);
Duplicates streamed_duplicates(const Index& index, const Index* against,
                               const SearchOptions& options);

// The share of the true pairs in `found`, which must be in order and hold no false one. With a k, a
// pair as near as the last true one of its left item counts.
double recall_of_pairs(const Pairs& found, const Pairs& truth, const SearchOptions& options);

}  // namespace nearstone::test
