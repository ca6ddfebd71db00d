#include "lib/write/table_filler.h"

#include "storage/table_pages.h"

namespace nearstone::write {

void TableFiller::add(std::uint64_t key, std::uint32_t row, std::uint32_t size,
                      storage::Bytes sketch) {
  write_heads_before(head_of(meta_->tables, 0, key));
  if (chained_.rows.size() == storage::max_table_entries) write_chained();
  Entries& entries = head_.rows.size() < storage::max_table_entries ? head_ : chained_;
  if (entries.keys.empty() || entries.keys.back() != key) {
    entries.keys.push_back(key);
    entries.starts.push_back(entries.rows.size());
  }
  entries.rows.push_back(row);
  entries.sizes.push_back(size);
  for (std::size_t word = 0; word < sketch.size() / 8; ++word)
    entries.sketches.push_back(storage::load<std::uint64_t>(sketch.data(), word));
}

void TableFiller::end_table() {
  write_heads_before(meta_->tables.heads);
  next_head_ = 0;
}

std::string TableFiller::take_page(Entries& entries, std::span<const std::uint64_t> fences) const {
  entries.starts.push_back(entries.rows.size());
  const auto first_chained =
      static_cast<std::uint32_t>(fences.empty() ? 0 : next_chained_ - fences.size());
  std::string page =
      storage::encode({entries.keys, entries.starts.data(), entries.rows, entries.sizes.data(),
                       entries.sketches.data(), first_chained, fences},
                      *meta_);
  entries.keys.clear();
  entries.starts.clear();
  entries.rows.clear();
  entries.sizes.clear();
  entries.sketches.clear();
  return page;
}

void TableFiller::write_chained() {
  fences_.push_back(chained_.keys[0]);
  next_chained_ = chains_->append(take_page(chained_, {})) + 1;
}

void TableFiller::write_heads_before(std::uint64_t end) {
  for (; next_head_ < end; ++next_head_) {
    if (!chained_.rows.empty()) write_chained();
    heads_->append(take_page(head_, fences_));
    fences_.clear();
  }
}

}  // namespace nearstone::write
