// What the bulk loads of all kinds share.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/query/workers.h"
#include "lib/write/list_writer.h"
#include "lib/write/partition.h"
#include "lib/write/plan.h"

#include "storage/sorter.h"

namespace nearstone::write {

struct CellSize {
  std::size_t rows;
  std::size_t bytes;  // Roughly, of its page.
};

class Load {
 public:
  Load(storage::Database& into, storage::Meta& settings, const Plan& shares, std::size_t threads,
       const ProgressCallback& progress);

  void report(const Progress& progress) const { query::report(*progress_, progress); }
  void tick() const { report({"indexing", done_, meta.count}); }
  [[nodiscard]] CellSize cell_of(std::size_t rows) const {
    return {rows, rows * page_bytes_per_item(meta)};
  }
  // The rows that have been given out.
  [[nodiscard]] std::uint32_t rows() const { return done_; }
  void partition(Method& method, storage::Spool records) const;

  // Gives rows to the records of `count` cells, and makes a page of each. Files are written in
  // order, so while some tasks encode a batch, each of `writers` takes the batch before.
  template <class Page>
  void write_cells(std::size_t count, const std::function<CellSize(std::size_t cell)>& size_of,
                   const std::function<Page(std::size_t cell, storage::Row first_row,
                                            std::size_t worker)>& encode,
                   const std::vector<std::function<void(std::size_t cell, Page& page)>>& writers);

  void add_id(storage::Bytes item, std::uint32_t row) {
    ids_.add(meta.key_in(item), storage::BigEndian(row).bytes());
  }
  // Writes the "ids" column, beside other jobs.
  void finish(std::vector<std::function<void()>> jobs);
  void finish_table(storage::Column column, storage::TableWriter& table) {
    const storage::ColumnSize added = table.finish();
    storage::ColumnSize& size = meta.columns.at(index_of(column));
    size = {size.pages + added.pages, size.bytes + added.bytes,
            std::max(size.largest, added.largest)};
  }

  storage::Database& database;
  storage::Meta& meta;
  const Plan plan;
  const query::Workers workers;
  ListWriter lists;
  storage::Spool rows_by_id;  // Filled by finish(), if there are attributes.

 private:
  const ProgressCallback* progress_;
  std::string spare_;  // Of the settings, as they were given.
  storage::Sorter ids_;

  std::uint64_t done_ = 0;
};

template <class Page>
void Load::write_cells(std::size_t count, const std::function<CellSize(std::size_t)>& size_of,
                       const std::function<Page(std::size_t, storage::Row, std::size_t)>& encode,
                       const std::vector<std::function<void(std::size_t, Page&)>>& writers) {
  std::vector<Page> finished;
  for (std::size_t first = 0; first < count || !finished.empty(); first += finished.size()) {
    std::vector<storage::Row> first_rows;
    for (std::size_t bytes = 0; first + first_rows.size() < count && bytes < plan.pages;) {
      const CellSize size = size_of(first + first_rows.size());
      first_rows.push_back(static_cast<storage::Row>(done_));
      done_ += size.rows;
      bytes += size.bytes;
    }
    std::vector<Page> encoded(first_rows.size());
    tick();
    workers.run(writers.size() + encoded.size(), [&](std::size_t task, std::size_t worker) {
      if (task >= writers.size()) {
        const std::size_t i = task - writers.size();
        encoded[i] = encode(first + i, first_rows[i], worker);
        return;
      }
      for (std::size_t i = 0; i < finished.size(); ++i) {
        writers[task](first - finished.size() + i, finished[i]);
      }
    });
    finished = std::move(encoded);
  }
}

// These write every column but "meta", and complete the load's meta for the caller to write.
void load_buckets(Load& load, storage::Spool items);
void load_tables(Load& load, storage::Spool items);
void load_tree(Load& load, storage::Spool items);
// After one of those, which leave its columns to it. `records` are those of Survivors.
void load_attributes(Load& load, storage::Spool records);

}  // namespace nearstone::write
