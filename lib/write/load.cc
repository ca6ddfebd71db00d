#include "lib/write/load.h"

#include "storage/id_table.h"

namespace nearstone::write {

using storage::Bytes;

Load::Load(storage::Database& into, storage::Meta& settings, const Plan& shares,
           std::size_t threads, const ProgressCallback& progress)
    : database(into),
      meta(settings),
      plan(shares),
      workers(std::min(query::Workers(threads).count(), plan.most_threads)),
      lists(database, plan.table),
      rows_by_id(database.path(), plan.table),
      progress_(&progress),
      spare_(storage::spare_settings(meta)),
      ids_(database.path(), plan.sorter) {}

void Load::partition(Method& method, storage::Spool records) const {
  Partition{method, database.path(), plan.records, meta.seed, [&] { tick(); }}.run(
      std::move(records));
}

void Load::finish(std::vector<std::function<void()>> jobs) {
  // Only the calling thread may tick.
  const auto write_ids = [&](bool may_tick) {
    storage::IdWriter table(database, spare_, plan.table);
    std::uint32_t written = 0;
    ids_.drain([&](Bytes key, Bytes row) {
      if (may_tick && ++written % 65536 == 0) tick();
      if (!meta.schema->fields.empty()) rows_by_id.append(row);
      table.add(key, storage::Row{storage::from_big_endian<std::uint32_t>(row)});
    });
    table.finish();
  };
  workers.run(1 + jobs.size(), [&](std::size_t task, std::size_t worker) {
    task == 0 ? write_ids(worker == 0) : jobs[task - 1]();
  });
}

}  // namespace nearstone::write
