#include "lib/write/table_filler.h"

namespace nearstone::write {

void TableFiller::end_table() {
  write_heads_before(meta_->tables.heads);
  next_head_ = 0;
}

std::string TableEntries::take_page(storage::Rows chain, std::span<const std::uint64_t> fences) {
  starts_[key_count_] = count_;
  return storage::encode({{keys_.data(), std::exchange(key_count_, 0)},
                          starts_.data(),
                          {rows_.data(), std::exchange(count_, 0)},
                          sizes_.data(),
                          sketches_.data(),
                          chain,
                          fences},
                         *meta_);
}

void TableFiller::write_chained() {
  fences_.push_back(chained_.first_key());
  next_chained_ = chains_->append(chained_.take_page()) + 1;
}

void TableFiller::write_heads_before(std::uint64_t end) {
  for (; next_head_ < end; ++next_head_) {
    if (chained_.count() > 0) write_chained();
    const auto first =
        static_cast<std::uint32_t>(fences_.empty() ? 0 : next_chained_ - fences_.size());
    heads_->append(head_.take_page({first}, fences_));
    fences_.clear();
  }
}

}  // namespace nearstone::write
