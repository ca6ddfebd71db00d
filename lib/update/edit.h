// What the changes to all kinds of index share: one transaction over one version.
#pragma once

#include <span>
#include <vector>

#include "lib/query/engine.h"
#include "storage/spool.h"
#include "storage/transaction.h"

namespace nearstone::update {

// An item that goes. If it is replaced, it also comes again.
struct Departure {
  std::uint32_t row;
  std::uint32_t key_bytes;
  std::uint32_t cell = storage::nowhere;
};

struct Newcomers {
  std::vector<std::uint32_t> rows;
  std::vector<storage::Record> records;
};

// The buckets of the learned family that call for upkeep.
struct Chores {
  [[nodiscard]] bool empty() const { return moved.empty() && thin.empty(); }

  std::vector<std::uint32_t> moved;  // Their centres are new, so items may belong elsewhere.
  std::vector<std::uint32_t> thin;
};

// The engine shows the index as it was before the transaction.
struct Edit {
  Edit(query::Engine& before, std::size_t most_bytes)
      : engine(before),
        transaction(
            before.meta(),
            [&before](storage::Column column, std::uint32_t number) {
              std::string page;
              page.reserve(64);  // On the heap, where it is aligned.
              before.lease()->reader.read_each(
                  column, {&number, 1},
                  [&](std::size_t /*index*/, storage::Bytes bytes) { page = bytes; });
              return page;
            },
            most_bytes),
        meta(transaction.meta()) {}

  query::Engine& engine;
  storage::Transaction transaction;
  storage::Meta& meta;
  Chores chores;
};

// These change the items and all that is derived from them, but neither the ids nor the count.
void change_buckets(Edit& edit, std::span<const Departure> departures, const Newcomers& newcomers);
void change_tree(Edit& edit, std::span<const Departure> departures, const Newcomers& newcomers);
void change_tables(Edit& edit, std::span<const Departure> departures, const Newcomers& newcomers);

// Moves the items around those buckets to where they now belong, and dissolves the thin ones.
void do_chores(Edit& edit, const Chores& chores);

}  // namespace nearstone::update
