// Checks what a caller asks of a search.
#pragma once

#include "lib/join/join.h"
#include "lib/query/engine.h"

namespace nearstone::api {

// These throw an Error that says what is wrong. It names the row if `name_rows` is set.
query::Question ask(query::Engine& engine, Matrix queries, const SearchOptions& options,
                    bool name_rows = true);
// For queries that need no check.
query::Question ask_stored(query::Engine& engine, const query::Batch& batch,
                           const SearchOptions& options);
// Without `other`, of `left` with itself.
join::Join ask_join(query::Engine& left, query::Engine* other, const SearchOptions& options);
join::Join ask_dedup(query::Engine& left, query::Engine* other, const SearchOptions& options);
query::Question ask_box(query::Engine& engine, Matrix min, Matrix max, const BoxOptions& options,
                        bool name_rows = true);
// That the items of two indexes can be compared.
void check_comparable(const storage::Meta& one, const storage::Meta& other, std::string_view name,
                      std::string_view other_name);
void check_count(const SearchOptions& options);
void check_k(std::size_t k);
void check_recall(double recall);
void check_queries(const storage::Meta& meta, Matrix queries, bool name_rows = true);

}  // namespace nearstone::api
