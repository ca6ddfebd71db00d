#include "lib/maintain/postings_audit.h"

#include "lib/attributes/keys.h"

namespace nearstone::maintain {
namespace {

std::uint64_t digest_of(const storage::PostingKey& key) {
  return storage::hash_of(storage::bytes_of(key.data(), key.size()));
}

}  // namespace

PostingsAudit::PostingsAudit(const storage::Meta& meta)
    : meta_(&meta), has_overflowed_(meta.size(storage::Column::postings).pages) {}

bool PostingsAudit::add_page(std::uint32_t number, storage::Bytes page) {
  if (number >= has_overflowed_.size()) return false;
  const storage::PostingPage postings = storage::view_postings(page);
  has_overflowed_[number] = postings.has_overflowed();
  for (std::size_t i = 0; i < postings.counts.size(); ++i) {
    const auto rows = postings.rows_of(i, i + 1);
    if ((i > 0 && postings.key(i - 1) >= postings.key(i)) || !std::ranges::is_sorted(rows))
      return false;
    const std::uint64_t digest = digest_of(postings.key(i));
    for (const std::uint16_t row : rows) ledger_.confirm({number, digest, row});
  }
  return true;
}

bool PostingsAudit::add_record(std::uint32_t row, storage::Bytes record) {
  if (!attributes::is_sound(record, *meta_->schema)) return false;
  std::vector<storage::Posting> postings;
  attributes::for_each_field(record, [&](storage::FieldNumber field, attributes::Cell cell) {
    const std::uint32_t page = meta_->directory->page_of(field, row / storage::chunk_rows);
    if (page != storage::nowhere && has_overflowed_[page]) return;
    postings.clear();
    attributes::add_postings(cell, row, true, postings);
    for (const storage::Posting& one : postings) ledger_.claim({page, digest_of(one.key), one.row});
  });
  return true;
}

}  // namespace nearstone::maintain
