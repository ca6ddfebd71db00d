#include "lib/write/bulk_load.h"

#include <algorithm>

#include "lib/lsh/encoding.h"
#include "lib/write/partition.h"
#include "storage/sorter.h"

namespace nearstone::write {
namespace {

using storage::Column;
using storage::Record;
using storage::Spool;

constexpr std::size_t usual_bucket = 256;
constexpr std::size_t usual_node = 96;

// Long vectors get fewer entries, so that no page is too large for a small budget.
std::size_t entries_within(std::size_t usual, std::size_t padded) {
  return std::clamp<std::size_t>(usual * 1536 / padded, 16, usual);
}

void add_child(Spool& children, const lsh::EncodedPage& encoded, std::uint32_t page) {
  const lsh::Child child{encoded.radius, page};
  children.append(storage::bytes_of(encoded.centre.data(), encoded.centre.size()),
                  storage::bytes_of(&child, 1));
}

class Loader {
 public:
  Loader(storage::Database& database, storage::Meta& meta, const Plan& plan, std::size_t threads,
         const ProgressCallback& progress)
      : database_(&database),
        meta_(&meta),
        plan_(plan),
        workers_(std::min(query::Workers(threads).count(), plan.most_threads)),
        progress_(&progress),
        items_(database, Column::items, plan.table),
        buckets_(database, Column::buckets, plan.table),
        refinements_(database, Column::refinements, plan.table),
        ids_(database.path(), plan.sorter),
        children_(database.path(), plan.centres) {}

  void load(Spool items) {
    total_ = items.count();
    Random random(meta_->seed);
    lsh::train_space(*meta_, items.sample(lsh::space_sample_size(*meta_), random).load());
    partition(*meta_, entries_within(usual_bucket, meta_->padded_dimensions), std::move(items),
              [&](Cells cells) { write_buckets(cells); });

    const std::array<std::function<void()>, 3> endings{
        [&] { write_ids(); }, [&] { size_of(Column::items) = items_.finish(); },
        [&] {
          size_of(Column::buckets) = buckets_.finish();
          size_of(Column::refinements) = refinements_.finish();
        }};
    workers_.run(endings.size(), [&](std::size_t i, std::size_t /*worker*/) { endings.at(i)(); });
    write_router();
  }

 private:
  storage::ColumnSize& size_of(Column column) { return meta_->columns.at(index_of(column)); }

  void tick() const { query::report(*progress_, {"indexing", done_, total_}); }

  void partition(const storage::Meta& meta, std::size_t cell_size, Spool records,
                 std::function<void(Cells)> receive) const {
    const Partition partition{
        lsh::Space(meta), {cell_size, plan_.fan_out, meta_->seed, [&] { tick(); }},
        workers_,         database_->path(),
        plan_.records,    std::move(receive)};
    partition.run(std::move(records));
  }

  // Files are written in order, so one task writes a batch's items, one the pages of the batch
  // before, and the others encode.
  void write_buckets(Cells cells) {
    std::vector<lsh::EncodedPage> finished;
    while (!cells.empty() || !finished.empty()) {
      std::vector<storage::Row> first_rows;
      std::uint64_t end = done_;
      while (first_rows.size() < cells.size() &&
             (end - done_) * meta_->padded_dimensions < plan_.pages) {
        first_rows.push_back(static_cast<storage::Row>(end));
        end += cells[first_rows.size() - 1].records.size();
      }
      std::vector<lsh::EncodedPage> encoded(first_rows.size());
      tick();
      workers_.run(2 + encoded.size(), [&](std::size_t task, std::size_t /*worker*/) {
        if (task == 0) return write_items(cells.first(encoded.size()));
        if (task == 1) return write_pages(finished);
        encoded[task - 2] =
            lsh::encode_bucket(lsh::Space(*meta_), cells[task - 2], first_rows[task - 2]);
      });
      cells = cells.subspan(encoded.size());
      finished = std::move(encoded);
      done_ = end;
    }
  }

  void write_items(Cells cells) {
    const lsh::Space space(*meta_);
    for (const lsh::Cell& cell : cells) {
      const std::span<const Record> items = cell.records;
      for (std::size_t i = 0; i < items.size(); ++i) {
        lsh::prefetch_value(space, items[std::min(i + 2, items.size() - 1)]);
        ids_.add(items[i].bytes().substr(meta_->value_bytes()), items_.append(items[i].bytes()));
      }
    }
  }

  void write_pages(std::span<const lsh::EncodedPage> pages) {
    for (const lsh::EncodedPage& encoded : pages) {
      add_child(children_, encoded, buckets_.append(encoded.page));
      if (lsh::has_refinements(*meta_)) refinements_.append(encoded.refinements);
    }
  }

  void write_ids() {
    storage::TableWriter table(*database_, Column::ids, plan_.table);
    ids_.drain([&](storage::Bytes key, std::uint64_t row) {
      table.put(key, storage::BigEndian<std::uint32_t>(row).bytes());
    });
    table.finish();
  }

  // The centres of each level are clustered as the items were, until one node can hold them all.
  void write_router() {
    const std::size_t padded = meta_->padded_dimensions;
    storage::Meta centres;
    centres.dimensions = centres.padded_dimensions = padded;
    centres.origin.resize(padded);
    const std::size_t node_size = entries_within(usual_node, padded);
    const std::size_t root_size =
        std::clamp<std::size_t>(storage::mib / padded, 2 * node_size, storage::max_page_entries);

    storage::TableWriter nodes(*database_, Column::nodes, plan_.table);
    for (std::uint32_t level = 0; children_.count() > 0; ++level) {
      Spool entries = std::exchange(children_, Spool(database_->path(), plan_.centres));
      if (entries.count() <= root_size) {
        nodes.append(lsh::encode_node(*meta_, entries.load(), level).page);
        break;
      }
      partition(centres, node_size, std::move(entries), [&](Cells cells) {
        for (const auto& cell : cells) {
          const lsh::EncodedPage encoded = lsh::encode_node(*meta_, cell.records, level);
          add_child(children_, encoded, nodes.append(encoded.page));
        }
      });
    }
    size_of(Column::nodes) = nodes.finish();
  }

  storage::Database* database_;
  storage::Meta* meta_;
  Plan plan_;
  query::Workers workers_;
  const ProgressCallback* progress_;
  storage::TableWriter items_;
  storage::TableWriter buckets_;
  storage::TableWriter refinements_;
  storage::Sorter ids_;
  Spool children_;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace

void bulk_load(storage::Database& database, storage::Meta& meta, Spool items, const Plan& plan,
               std::size_t threads, const ProgressCallback& progress) {
  Loader(database, meta, plan, threads, progress).load(std::move(items));
}

}  // namespace nearstone::write
