#include "lib/write/table_filler.h"

namespace nearstone::write {

void TableFiller::end_table() {
  write_heads_before(meta_->tables.heads);
  next_head_ = 0;
}

std::string TableFiller::take_page(Entries& entries, std::span<const std::uint64_t> fences) const {
  entries.starts[entries.key_count] = entries.count;
  const auto first_chained =
      static_cast<std::uint32_t>(fences.empty() ? 0 : next_chained_ - fences.size());
  return storage::encode({{entries.keys.data(), std::exchange(entries.key_count, 0)},
                          entries.starts.data(),
                          {entries.rows.data(), std::exchange(entries.count, 0)},
                          entries.sizes.data(),
                          entries.sketches.data(),
                          first_chained,
                          fences},
                         *meta_);
}

void TableFiller::write_chained() {
  fences_.push_back(chained_.keys[0]);
  next_chained_ = chains_->append(take_page(chained_, {})) + 1;
}

void TableFiller::write_heads_before(std::uint64_t end) {
  for (; next_head_ < end; ++next_head_) {
    if (chained_.count > 0) write_chained();
    heads_->append(take_page(head_, fences_));
    fences_.clear();
  }
}

}  // namespace nearstone::write
