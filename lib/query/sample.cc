#include "lib/query/sample.h"

#include <cstring>

namespace nearstone::query {

Sample::Sample(Engine& engine, std::uint64_t seed, std::size_t most) : engine_(&engine) {
  const std::uint64_t count = engine.meta().count;
  const std::uint64_t size = std::min<std::uint64_t>(count, most);
  Random random(seed);
  for (std::uint64_t i = 0; i < size; ++i) {
    rows_.push_back(static_cast<storage::Row>(draw_from_run(i, size, count, random)));
  }
}

void Sample::for_each_part(const std::function<void(const Batch&)>& visit) const {
  const storage::Meta& meta = engine_->meta();
  const std::size_t part_size = std::min(rows_.size(), 4 * storage::mib / meta.value_bytes());
  std::vector<char> values(part_size * meta.value_bytes());
  for (std::size_t first = 0; first < rows_.size(); first += part_size) {
    const auto rows = std::span(rows_).subspan(first, std::min(part_size, rows_.size() - first));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string item = engine_->item(rows[i]);
      std::memcpy(&values[i * meta.value_bytes()], item.data(), meta.value_bytes());
    }
    visit({{values.data(), meta.value_type, rows.size(), meta.dimensions}, rows});
  }
}

}  // namespace nearstone::query
