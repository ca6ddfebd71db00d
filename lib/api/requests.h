// Checks what a caller asks of a search.
#pragma once

#include "lib/query/engine.h"

namespace nearstone::api {

struct SearchPlan {
  query::Request request;
  std::optional<lsh::Effort> effort;  // Empty for an exact search.
};

// These throw an Error that says what is wrong.
SearchPlan plan_search(const query::Engine& engine, const SearchOptions& options);
void check_k(std::size_t k);
void check_recall(double recall);
void check_queries(const storage::Meta& meta, Matrix queries, bool name_rows = true);

}  // namespace nearstone::api
