// Finds the matches of a filter only in the chunks that one search comes to.
//
// Where many items match, a search meets enough of them in a few buckets. Its cost then does not
// grow with the index.
#pragma once

#include <vector>

#include "lib/attributes/evaluator.h"
#include "lib/attributes/matches.h"

namespace nearstone::attributes {

// One thread at a time.
class PartialMatches {
 public:
  PartialMatches(Filter filter, const storage::Meta& meta, storage::PageReader& reader);

  // Of its rows only those that are known may be asked for, and its count is that of all items.
  [[nodiscard]] const Matches& matches() const { return matches_; }
  [[nodiscard]] const Filter& filter() const { return filter_; }
  // If not, it wants the chunks that it lacks.
  bool knows(storage::Rows rows, std::size_t count);
  // Returns whether any was wanted.
  bool find_wanted(storage::PageReader& reader);

 private:
  enum class State : std::uint8_t { unknown, wanted, known };

  bool knows(std::uint32_t chunk);

  Filter filter_;
  Evaluator evaluator_;
  Matches matches_;
  std::vector<State> chunks_;
  std::vector<std::uint32_t> wanted_;
};

}  // namespace nearstone::attributes
