#include "lib/query/stored_queries.h"

#include "storage/tree_pages.h"

namespace nearstone::query {

using storage::Column;

void StoredQueries::add(storage::Row row, storage::Bytes item) {
  if (storage::is_vacant(item)) return;
  if (size() == 0) values_.reserve(1, 64);  // On the heap, where it is aligned.
  values_.add(meta_->value_in(item).bytes());
  keys_.add(meta_->key_in(item));
  rows_.push_back(row);
}

void StoredQueries::clear() {
  values_.clear();
  keys_.clear();
  rows_.clear();
}

Batch StoredQueries::batch() {
  const storage::Packed values = values_.view();
  Batch batch{{values.data, meta_->value_type, size(), meta_->dimensions}, rows_};
  if (is_document(meta_->value_type)) {
    documents_.resize(size());
    for (std::size_t i = 0; i < size(); ++i) documents_[i] = values[i];
    batch.queries = Matrix(documents_, meta_->value_type);
    batch.is_hashed = true;
  }
  return batch;
}

// Reading one item costs about as much as passing over 16 KiB.
bool are_few_to_read(const storage::Meta& meta, std::uint64_t count, std::uint64_t among) {
  return count * 16 * storage::kib <
         among * (meta.size(Column::items).bytes / (meta.rows + 1) + 512);
}

void for_each_block(Engine& engine, const std::vector<bool>& marks,
                    const attributes::Matches* matches,
                    const std::function<void(StoredQueries&)>& visit) {
  const storage::Meta& meta = engine.meta();
  StoredQueries block(meta);
  const auto is_wanted = [&](std::uint32_t row) {
    return (marks.empty() || marks[row]) && (matches == nullptr || matches->contains(row));
  };
  const auto add = [&](std::uint32_t row, storage::Bytes item) {
    if (!is_wanted(row)) return;
    block.add(storage::Row{row}, item);
    if (block.bytes() < engine.shares().answers / 4) return;
    visit(block);
    block.clear();
  };
  std::uint64_t most = marks.empty() ? meta.rows : std::count(marks.begin(), marks.end(), true);
  if (matches != nullptr) most = std::min(most, matches->count());
  if (are_few_to_read(meta, most, meta.rows)) {
    for (std::uint32_t row = 0; row < meta.rows; ++row) {
      if (is_wanted(row)) add(row, engine.item(storage::Row{row}));
    }
  } else if (meta.kind == Kind::lsh) {
    engine.store().scan(Column::items, 0, meta.rows, add);
  } else {
    engine.store().scan(Column::leaves, 0, meta.size(Column::leaves).pages,
                        [&](std::uint32_t /*number*/, storage::Bytes page) {
                          const storage::LeafPage leaf = storage::view_leaf(page.data());
                          for (std::size_t i = 0; i < leaf.items.count; ++i)
                            add(leaf.rows[i], leaf.items[i]);
                        });
  }
  if (block.size() > 0) visit(block);
}

}  // namespace nearstone::query
