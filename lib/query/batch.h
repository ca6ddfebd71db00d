// What is asked of an index.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "lib/attributes/matches.h"
#include "nearstone/values.h"
#include "storage/keys.h"

namespace nearstone::attributes {
class PartialMatches;
}

namespace nearstone::query {

class Collector;

// Called as an answer grows large, with the hits gained since the last call. It may take them away,
// or throw. No page is held meanwhile.
using OnGrowth = std::function<void(Collector&, std::size_t gained)>;

// The k nearest items within the radius, or all within a box.
struct Request {
  [[nodiscard]] bool has_radius() const {
    return radius != std::numeric_limits<double>::infinity();
  }

  // The number of items that may be hits.
  [[nodiscard]] std::uint64_t eligible(const storage::Meta& meta) const {
    return matches != nullptr ? matches->count() : meta.count;
  }

  std::size_t k = std::numeric_limits<std::size_t>::max();
  double radius = std::numeric_limits<double>::infinity();
  bool count_only = false;     // Of all within the radius or box, whatever k is.
  bool takes_any_tie = false;  // In place of the one with the lowest id.
  std::size_t enough = std::numeric_limits<std::size_t>::max();  // A search may end with so many.
  const OnGrowth* on_growth = nullptr;
  const attributes::Matches* matches = nullptr;   // If only these items may be hits.
  attributes::PartialMatches* partial = nullptr;  // If they are found as the search goes.
};

// Queries, each of which may have a row that it is not to find, and a radius of its own.
struct Batch {
  [[nodiscard]] Batch slice(std::size_t first, std::size_t count) const {
    count = std::min(count, queries.rows - first);
    const auto part = [&](auto all) { return all.empty() ? all : all.subspan(first, count); };
    return {queries.slice(first, count),
            part(left_out),
            part(radii),
            maxima ? std::optional(maxima->slice(first, count)) : std::nullopt,
            is_hashed,
            only_later_rows};
  }
  [[nodiscard]] std::optional<storage::Row> left_out_of(std::size_t query) const {
    return left_out.empty() ? std::nullopt : std::optional(left_out[query]);
  }

  Matrix queries;
  std::span<const storage::Row> left_out{};
  std::span<const double> radii{};
  std::optional<Matrix> maxima{};  // If given, each query is a box from `queries` up to here.
  bool is_hashed = false;          // Whether documents are hashed sets already.
  bool only_later_rows =
      false;  // Whether the rows before `left_out`, which ascend, are left out too.
};

}  // namespace nearstone::query
