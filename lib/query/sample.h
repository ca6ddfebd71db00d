// Stored items, drawn to serve as queries.
#pragma once

#include <vector>

#include "lib/query/engine.h"

namespace nearstone::query {

inline constexpr std::size_t sample_size = 1000;

// The rows are handed out in parts, since all their values might not fit.
class Sample {
 public:
  Sample(Engine& engine, std::uint64_t seed, std::size_t most = sample_size);

  // Each query leaves out the row that it came from.
  void for_each_part(const std::function<void(const Batch&)>& visit) const;

 private:
  Engine* engine_;
  std::vector<storage::Row> rows_;
};

}  // namespace nearstone::query
