#include "nearstone/results.h"

namespace nearstone {

Id Results::id(std::size_t hit) const { return texts.empty() ? Id(numbers[hit]) : Id(texts[hit]); }

std::vector<Hit> Results::hits(std::size_t query) const {
  std::vector<Hit> all;
  all.reserve(offsets[query + 1] - offsets[query]);
  for (std::size_t hit = offsets[query]; hit < offsets[query + 1]; ++hit) {
    all.push_back({id(hit), distances.empty() ? 0 : distances[hit]});
    if (!attributes.empty()) all.back().attributes = attributes[hit];
  }
  return all;
}

std::vector<Item> Results::items(std::size_t box) const {
  std::vector<Item> all;
  all.reserve(offsets[box + 1] - offsets[box]);
  for (std::size_t hit = offsets[box]; hit < offsets[box + 1]; ++hit) {
    const std::size_t dimensions = vectors.size() / offsets.back();
    const auto vector = vectors.subspan(hit * dimensions, dimensions);
    all.push_back({id(hit), {vector.begin(), vector.end()}});
    if (!attributes.empty()) all.back().attributes = attributes[hit];
  }
  return all;
}

}  // namespace nearstone
