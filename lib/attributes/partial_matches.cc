#include "lib/attributes/partial_matches.h"

namespace nearstone::attributes {

using storage::chunk_rows;

PartialMatches::PartialMatches(Filter filter, const storage::Meta& meta,
                               storage::PageReader& reader)
    : filter_(std::move(filter)),
      evaluator_(meta),
      matches_(meta),
      chunks_(matches_.rows_.words.size() / chunk_words) {
  knows(matches_.sampled_chunk());
  find_wanted(reader);
}

bool PartialMatches::knows(std::uint32_t chunk) {
  if (chunks_[chunk] == State::unknown) {
    chunks_[chunk] = State::wanted;
    wanted_.push_back(chunk);
  }
  return chunks_[chunk] == State::known;
}

bool PartialMatches::knows(storage::Rows rows, std::size_t count) {
  // A run is shorter than a chunk, so its ends tell.
  const std::size_t step = rows.listed != nullptr ? 1 : std::max<std::size_t>(count - 1, 1);
  bool knows_all = true;
  for (std::size_t i = 0; i < count; i += step) knows_all &= knows(rows[i] / chunk_rows);
  return knows_all;
}

bool PartialMatches::find_wanted(storage::PageReader& reader) {
  for (const std::uint32_t chunk : wanted_) {
    evaluator_.find(filter_, reader, chunk,
                    matches_.rows_.words.subspan(chunk * chunk_words, chunk_words));
    chunks_[chunk] = State::known;
  }
  const bool were_any = !wanted_.empty();
  wanted_.clear();
  return were_any;
}

}  // namespace nearstone::attributes
