#include "lib/query/sample.h"

#include "lib/query/stored_queries.h"

namespace nearstone::query {

Sample::Sample(Engine& engine, std::uint64_t seed, std::size_t most) : engine_(&engine) {
  const storage::Meta& meta = engine.meta();
  const std::uint64_t count = meta.rows;
  // Some will be vacant.
  const std::uint64_t size =
      meta.count == 0 ? 0 : std::min<std::uint64_t>(meta.count, most) * count / meta.count;
  Random random(seed);
  for (std::uint64_t i = 0; i < size; ++i) {
    rows_.push_back(static_cast<storage::Row>(draw_from_run(i, size, count, random)));
  }
}

void Sample::for_each_part(const std::function<void(const Batch&)>& visit) const {
  StoredQueries part(engine_->meta());
  for (const storage::Row row : rows_) {
    part.add(row, engine_->item(row));
    if (part.size() == 0 || (part.bytes() < 3 * storage::mib && row != rows_.back())) continue;
    visit(part.batch());
    part.clear();
  }
}

}  // namespace nearstone::query
