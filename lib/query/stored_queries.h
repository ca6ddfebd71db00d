// Copies of stored items, to serve as queries.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/query/engine.h"
#include "storage/packed.h"

namespace nearstone::query {

class StoredQueries {
 public:
  explicit StoredQueries(const storage::Meta& meta) : meta_(&meta) {}

  // Passes over a vacant one.
  void add(storage::Row row, storage::Bytes item);
  void clear();

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  // What it holds in memory.
  [[nodiscard]] std::size_t bytes() const { return values_.bytes() + keys_.bytes() + 32 * size(); }
  [[nodiscard]] storage::Row row(std::size_t query) const { return rows_[query]; }
  [[nodiscard]] storage::Bytes key(std::size_t query) const { return keys_.view()[query]; }
  // Of at least one; valid until this changes. Each query leaves out the row that it came from.
  [[nodiscard]] Batch batch();

 private:
  const storage::Meta* meta_;
  storage::Packer values_;
  storage::Packer keys_;
  std::vector<storage::Row> rows_;
  std::vector<storage::Bytes> documents_;
};

// Whether reading so many items by their rows is faster than passing over `among` rows.
bool are_few_to_read(const storage::Meta& meta, std::uint64_t count, std::uint64_t among);

// Hands out the items in blocks: leaf by leaf, or in the order of their rows, which a bulk load
// gives out bucket by bucket. If there are `marks` or `matches`, only the rows among them.
void for_each_block(Engine& engine, const std::vector<bool>& marks,
                    const attributes::Matches* matches,
                    const std::function<void(StoredQueries&)>& visit);

}  // namespace nearstone::query
