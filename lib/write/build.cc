#include "lib/write/build.h"

#include "lib/query/calibration.h"
#include "lib/write/load.h"

namespace nearstone::write {
namespace {

storage::Calibration calibrate(const storage::Database& database, const storage::Meta& meta,
                               storage::Bytes queries, const BuildOptions& options) {
  // Items are read once, so caching them would only cost time. Half the memory is left for the
  // sample and what is noted of it.
  const std::size_t useful = 128 * storage::mib + 2 * (meta.size(storage::Column::buckets).bytes +
                                                       meta.size(storage::Column::leaves).bytes);
  const std::size_t memory =
      std::max(std::min(options.memory / 2, useful), query::Shares::least_memory(meta));
  query::Engine engine(database, meta, {}, {memory, options.threads});
  return query::calibrate(engine, queries, options.progress);
}

}  // namespace

Input::Room room_to_build(const std::filesystem::path& generation, const BuildOptions& options) {
  const std::size_t memory = storage::Budget(options.memory).total();
  return {generation, memory, Plan(memory, 1).records, options.threads};
}

Built build(const std::filesystem::path& generation, Input& input, storage::Bytes queries,
            const BuildOptions& options) {
  storage::Meta meta = input.meta();
  const std::size_t memory = storage::Budget(options.memory).total();
  const Plan plan(memory, meta.padded_dimensions);
  storage::Database database(generation, {.access = storage::Access::create,
                                          .cache_bytes = memory / 16,
                                          .direct_io = options.direct_io});
  WriteSummary summary;
  auto [items, attributes] = input.finish(plan, summary, [&] {
    query::report(options.progress, {"reading", input.rows(), 0});
  });
  meta.count = meta.rows = meta.trained_count = meta.calibrated_count = items.count();
  {
    Load load(database, meta, plan, options.threads, options.progress);
    (meta.has_tables()        ? load_tables
     : meta.kind == Kind::lsh ? load_buckets
                              : load_tree)(load, std::move(items));
    load.lists.finish(meta);
    load_attributes(load, std::move(attributes));
  }
  const std::array records{index_record(meta),
                           tally_record(meta),
                           schema_records(*meta.schema)[0],
                           directory_record(*meta.directory),
                           storage::queries_record(queries),
                           calibration_record(calibrate(database, meta, queries, options))};
  database.write(records, storage::Durability::flushed);
  database.flush();
  return {std::move(meta), summary};
}

}  // namespace nearstone::write
