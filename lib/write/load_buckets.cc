// The bulk load of an lsh index.
#include <algorithm>

#include "lib/lsh/encoding.h"
#include "lib/write/load.h"

namespace nearstone::write {
namespace {

using storage::Column;
using storage::Record;
using storage::Spool;
using Cells = std::span<const lsh::Cell>;

class ByKMeans final : public Method {
 public:
  ByKMeans(const Load& load, const storage::Meta& meta, std::size_t cell_size,
           std::function<void(Cells)> receive)
      : workers_(&load.workers),
        space_(meta),
        options_{cell_size, load.plan.fan_out, load.meta.seed, [&load] { load.tick(); }},
        receive_(std::move(receive)) {}

  [[nodiscard]] std::size_t memory_for(std::uint64_t count) const override {
    return lsh::clustering_memory(count, space_.padded(), options_.cell_size);
  }
  [[nodiscard]] std::size_t most_parts() const override {
    return std::min<std::size_t>(options_.fan_out, 64);
  }

  Labeller train(Records sample, std::size_t parts, Random& random) override {
    std::vector<lsh::Assigner> assigners(workers_->count(), lsh::Assigner(space_));
    const std::vector<lsh::Point> centres = assigners[0].train(sample, parts, random);
    for (lsh::Assigner& assigner : assigners) assigner.set_centres(centres);
    return
        [this, assigners = std::move(assigners)](Records records, std::uint32_t* labels) mutable {
          lsh::assign_in_parallel(*workers_, assigners, records, labels, options_.tick);
        };
  }

  void finish(std::span<Record> records) override {
    receive_(lsh::cluster(space_, records, options_, *workers_));
  }

 private:
  const query::Workers* workers_;
  lsh::Space space_;
  lsh::ClusterOptions options_;
  std::function<void(Cells)> receive_;
};

// Returns the buckets as entries of the router.
Spool write_buckets(Load& load, Spool records) {
  const lsh::Space space(load.meta);
  storage::TableWriter items(load.database, Column::items, load.plan.table);
  storage::TableWriter buckets(load.database, Column::buckets, load.plan.table);
  storage::TableWriter refinements(load.database, Column::refinements, load.plan.table);
  Spool children(load.database.path(), load.plan.centres);

  ByKMeans method(load, load.meta, lsh::PageSizes(load.meta).bucket, [&](Cells cells) {
    const auto write_items = [&](std::size_t cell, lsh::EncodedPage& /*encoded*/) {
      const std::span<const Record> all = cells[cell].records;
      for (std::size_t i = 0; i < all.size(); ++i) {
        lsh::prefetch_value(space, all[std::min(i + 2, all.size() - 1)]);
        load.add_id(all[i].bytes(), items.append(all[i].bytes()));
      }
    };
    const auto write_pages = [&](std::size_t cell, lsh::EncodedPage& encoded) {
      const std::uint32_t number = buckets.append(encoded.page);
      lsh::add_child(children, encoded.centre, {encoded.radius, number});
      load.lists.add_places(number, cells[cell].records.size());
      if (lsh::has_refinements(load.meta)) refinements.append(encoded.refinements);
    };
    load.write_cells<lsh::EncodedPage>(
        cells.size(), [&](std::size_t cell) { return load.cell_of(cells[cell].records.size()); },
        [&](std::size_t cell, storage::Row row, std::size_t /*worker*/) {
          return lsh::encode_bucket(space, cells[cell], {number_of(row)});
        },
        {write_items, write_pages});
  });
  load.partition(method, std::move(records));
  load.finish({[&] { load.finish_table(Column::items, items); },
               [&] {
                 load.finish_table(Column::buckets, buckets);
                 load.finish_table(Column::refinements, refinements);
               }});
  return children;
}

// The centres of each level are clustered as the items were, until one node can hold them all.
void write_router(Load& load, Spool children) {
  const storage::Meta centres = lsh::space_of_children(load.meta);
  const lsh::PageSizes sizes(load.meta);
  storage::TableWriter nodes(load.database, Column::nodes, load.plan.table);
  for (std::uint32_t level = 0; children.count() > 0; ++level) {
    Spool entries = std::exchange(children, Spool(load.database.path(), load.plan.centres));
    const auto write_node = [&](std::span<const Record> records) {
      const lsh::EncodedPage encoded = lsh::encode_node(load.meta, records, level);
      const std::uint32_t number = nodes.append(encoded.page);
      lsh::add_child(children, encoded.centre, {encoded.radius, number});
      for (const Record record : records)
        load.lists.add_parent(storage::parents_at(level), lsh::child_in(record).page, number);
      return number;
    };
    if (entries.count() <= sizes.root) {
      load.meta.root = write_node(entries.load());
      break;
    }
    ByKMeans method(load, centres, sizes.node, [&](Cells cells) {
      for (const auto& cell : cells) write_node(cell.records);
    });
    load.partition(method, std::move(entries));
  }
  load.finish_table(Column::nodes, nodes);
}

}  // namespace

void load_buckets(Load& load, Spool items) {
  Random random(load.meta.seed);
  lsh::train_space(load.meta, items.sample(lsh::space_sample_size(load.meta), random).load());
  write_router(load, write_buckets(load, std::move(items)));
}

}  // namespace nearstone::write
