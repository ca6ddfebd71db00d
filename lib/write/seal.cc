#include "lib/write/seal.h"

#include "lib/query/calibration.h"

namespace nearstone::write {

storage::DatabaseOptions writable_database(std::size_t memory, bool direct_io) {
  return {.writable = true, .cache_bytes = memory / 16, .direct_io = direct_io};
}

void seal(storage::Database& database, const storage::Meta& meta,
          const std::optional<Matrix>& queries, const OpenOptions& options,
          const ProgressCallback& progress) {
  // Items are read once, so caching them would only cost time. Half the memory is left for the
  // sample and what is noted of it.
  const std::size_t useful = 128 * storage::mib + 2 * (meta.size(storage::Column::buckets).bytes +
                                                       meta.size(storage::Column::leaves).bytes);
  const std::size_t memory =
      std::max(std::min(options.memory / 2, useful), query::Shares::least_memory(meta));
  query::Engine engine(database, meta, {}, memory, options.threads);
  storage::write_meta(database, meta, query::calibrate(engine, queries, progress));
}

}  // namespace nearstone::write
