// What the bulk loads of all kinds share.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/query/workers.h"
#include "lib/write/partition.h"
#include "lib/write/plan.h"
#include "storage/database.h"
#include "storage/sorter.h"

namespace nearstone::write {

class Load {
 public:
  Load(storage::Database& into, storage::Meta& settings, const Plan& shares, std::size_t threads,
       const ProgressCallback& progress);

  void tick() const { query::report(*progress_, {"indexing", done_, meta.count}); }
  // The rows that have been given out.
  [[nodiscard]] std::uint32_t rows() const { return done_; }
  void partition(Method& method, storage::Spool records) const;

  // Gives rows to the records of `count` cells, and makes a page of each. Files are written in
  // order, so while some tasks encode a batch, each of `writers` takes the batch before.
  template <class Page>
  void write_cells(std::size_t count, const std::function<std::size_t(std::size_t cell)>& size_of,
                   const std::function<Page(std::size_t cell, storage::Row first_row)>& encode,
                   const std::vector<std::function<void(std::size_t cell, Page& page)>>& writers);

  void add_id(storage::Bytes item, std::uint32_t row) {
    ids_.add(item.substr(meta.value_bytes()), storage::BigEndian(row).bytes());
  }
  // Writes the "ids" column, beside other jobs.
  void finish(std::vector<std::function<void()>> jobs);
  void finish_table(storage::Column column, storage::TableWriter& table) {
    meta.columns.at(index_of(column)) = table.finish();
  }

  storage::Database& database;
  storage::Meta& meta;
  const Plan plan;
  const query::Workers workers;

 private:
  const ProgressCallback* progress_;
  storage::Sorter ids_;

  std::uint64_t done_ = 0;
};

template <class Page>
void Load::write_cells(std::size_t count, const std::function<std::size_t(std::size_t)>& size_of,
                       const std::function<Page(std::size_t, storage::Row)>& encode,
                       const std::vector<std::function<void(std::size_t, Page&)>>& writers) {
  std::vector<Page> finished;
  for (std::size_t first = 0; first < count || !finished.empty(); first += finished.size()) {
    std::vector<storage::Row> first_rows;
    for (const std::uint64_t start = done_;
         first + first_rows.size() < count &&
         (done_ - start) * page_bytes_per_item(meta) < plan.pages;) {
      first_rows.push_back(static_cast<storage::Row>(done_));
      done_ += size_of(first + first_rows.size() - 1);
    }
    std::vector<Page> encoded(first_rows.size());
    tick();
    workers.run(writers.size() + encoded.size(), [&](std::size_t task, std::size_t /*worker*/) {
      if (task >= writers.size()) {
        const std::size_t i = task - writers.size();
        encoded[i] = encode(first + i, first_rows[i]);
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
void load_tree(Load& load, storage::Spool items);

}  // namespace nearstone::write
