// The answers to a batch of queries or boxes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nearstone/values.h"

namespace nearstone {

// All the hits lie in flat columns, query after query. Copies share that memory.
struct Results {
  // The number of queries.
  [[nodiscard]] std::size_t size() const { return offsets.empty() ? 0 : offsets.size() - 1; }
  [[nodiscard]] Id id(std::size_t hit) const;
  // The answer to one query of a search, or to one box.
  [[nodiscard]] std::vector<Hit> hits(std::size_t query) const;
  [[nodiscard]] std::vector<Item> items(std::size_t box) const;

  // The hits of query q are those from offsets[q] up to offsets[q + 1].
  std::span<std::uint64_t> offsets;
  std::span<std::uint64_t> numbers;  // The ids, if they are uint64.
  std::span<std::string> texts;      // The ids, if they are strings.
  std::span<double> distances;       // Of a search.
  std::span<double> vectors;         // Of boxes: the stored values of each hit.
  std::span<Attributes> attributes;  // If any were to be shown.
  std::shared_ptr<void> memory;      // Keeps the columns alive.
};

// Receives the answers of the queries from `first_query` on, in order, on the calling thread. A
// vast answer comes in several parts, each of that query alone.
using ResultsCallback = std::function<void(std::size_t first_query, const Results& part)>;

}  // namespace nearstone
