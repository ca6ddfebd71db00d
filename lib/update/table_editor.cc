// Changes a classic family. A new item takes a new row and an entry in each table, and a full page
// splits. A removed item leaves its entries behind: finding them would take its keys, and a search
// passes over them once it finds the row vacant.
#include <algorithm>

#include "lib/update/edit.h"
#include "lib/write/signer.h"
#include "lib/write/table_filler.h"
#include "storage/pages.h"

namespace nearstone::update {
namespace {

using storage::Bytes;
using storage::Column;
using storage::DocumentSize;
using storage::Write;

struct Entry {
  std::uint64_t key;
  std::uint32_t row;
  DocumentSize size;
  const void* sketch;
};

class HeadEditor {
 public:
  explicit HeadEditor(Edit& edit) : edit_(&edit), entries_(edit.meta) {}

  // The entries are sorted, and their rows are the highest.
  void add(std::uint32_t number, std::span<const Entry> added) {
    storage::Transaction& transaction = edit_->transaction;
    const std::string page = transaction.read(Column::buckets, number);
    const storage::TablePage head = storage::view_table_page(page.data());
    fences_.clear();
    chain_.clear();
    const auto take_before = [&](std::size_t fence) {
      const auto end = fence == head.fences.size()
                           ? added.end()
                           : std::ranges::lower_bound(added, head.fences[fence], {}, &Entry::key);
      const std::span<const Entry> taken(added.begin(), end);
      added = added.subspan(taken.size());
      return taken;
    };

    const std::vector<Entry> own = merged(head, take_before(0));
    const std::span<const Entry> kept = chain_all_but_first(own);
    for (std::size_t i = 0; i < head.fences.size(); ++i) {
      fences_.push_back(head.fences[i]);
      chain_.push_back(head.chain[i]);
      const std::span<const Entry> share = take_before(i + 1);
      if (share.empty()) continue;
      const std::string chained = transaction.read(Column::chains, head.chain[i]);
      const std::vector<Entry> all = merged(storage::view_table_page(chained.data()), share);
      transaction.edit(Column::chains, head.chain[i], chained, page_of(chain_all_but_first(all)));
    }
    const bool is_same_chain = chain_.size() == head.fences.size();
    transaction.edit(
        Column::buckets, number, page,
        page_of(kept, is_same_chain ? head.chain : storage::Rows{0, chain_.data()}, fences_));
  }

 private:
  [[nodiscard]] std::vector<Entry> merged(const storage::TablePage& page,
                                          std::span<const Entry> added) const {
    std::vector<Entry> all;
    all.reserve(page.rows.size() + added.size());
    for (std::size_t i = 0; i < page.keys.size(); ++i) {
      for (; !added.empty() && added[0].key < page.keys[i]; added = added.subspan(1))
        all.push_back(added[0]);
      for (std::size_t at = page.starts[i]; at < page.starts[i + 1]; ++at) {
        all.push_back({page.keys[i], page.rows[at], page.sizes == nullptr ? 0 : page.sizes[at],
                       page.sketches + at * edit_->meta.tables.sketch_words});
      }
    }
    all.insert(all.end(), added.begin(), added.end());
    return all;
  }

  // Cuts them into equal pages, and returns the entries of the first.
  std::span<const Entry> chain_all_but_first(std::span<const Entry> all) {
    const std::size_t pages = write::chained_pages(all.size()) + 1;
    const auto part = [&](std::size_t i) {
      return all.first((i + 1) * all.size() / pages).subspan(i * all.size() / pages);
    };
    for (std::size_t i = 1; i < pages; ++i) {
      fences_.push_back(part(i)[0].key);
      chain_.push_back(edit_->meta.size(Column::chains).pages);
      edit_->transaction.put(Column::chains, chain_.back(), page_of(part(i)));
    }
    return part(0);
  }

  std::string page_of(std::span<const Entry> all, storage::Rows chain = {},
                      std::span<const std::uint64_t> fences = {}) {
    for (const Entry& one : all) entries_.add(one.key, one.row, one.size, one.sketch);
    return entries_.take_page(chain, fences);
  }

  Edit* edit_;
  write::TableEntries entries_;
  std::vector<std::uint64_t> fences_;
  std::vector<std::uint32_t> chain_;
};

void add_entries(Edit& edit, std::span<const std::uint32_t> rows, const storage::Packed& records) {
  HeadEditor editor(edit);
  std::vector<Entry> entries(rows.size());
  for (std::size_t table = 0; table < edit.meta.tables.count; ++table) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const char* signature = write::signature_in(records[i].data());
      entries[i] = {hashing::key_of(edit.meta, signature, table), rows[i],
                    storage::load<DocumentSize>(records[i].data()), signature};
    }
    std::ranges::stable_sort(entries, {}, &Entry::key);
    const auto head_of = [&](const Entry& one) {
      return storage::head_of(edit.meta.tables, table, one.key);
    };
    for (auto first = entries.begin(); first != entries.end();) {
      const auto end = std::ranges::upper_bound(first, entries.end(), head_of(*first), {}, head_of);
      editor.add(head_of(*first), {first, end});
      first = end;
    }
  }
}

// The rows ascend.
void add_refinements(Edit& edit, std::span<const std::uint32_t> rows,
                     const storage::Packed& records) {
  const storage::Tables& tables = edit.meta.tables;
  for (std::size_t i = 0; tables.refinement_words > 0 && i < rows.size();) {
    const std::uint32_t number = rows[i] / storage::refined_rows;
    const bool is_new = number == edit.meta.size(Column::refinements).pages;
    const std::vector<std::uint8_t> zeros(is_new ? storage::refined_bytes(tables) : 0);
    const std::string old = is_new ? storage::encode(storage::RefinementPage{zeros})
                                   : edit.transaction.read(Column::refinements, number);
    std::string page = old;
    for (; i < rows.size() && rows[i] / storage::refined_rows == number; ++i) {
      std::memcpy(&page[refinement_of(tables, page, rows[i]) - page.data()],
                  write::signature_in(records[i].data()) + 8 * tables.sketch_words,
                  8 * tables.refinement_words);
    }
    is_new ? edit.transaction.put(Column::refinements, number, std::move(page))
           : edit.transaction.edit(Column::refinements, number, old, std::move(page));
  }
}

std::string key_of(std::uint32_t row) { return std::string(storage::BigEndian(row).bytes()); }

}  // namespace

void change_tables(Edit& edit, std::span<const Departure> departures, const Newcomers& newcomers) {
  storage::Transaction& transaction = edit.transaction;
  const bool of_documents = is_document(edit.meta.value_type);
  for (const Departure& one : departures) {
    const std::size_t size = of_documents ? transaction.read(Column::items, one.row).size()
                                          : edit.meta.value_bytes() + one.key_bytes;
    transaction.put(Column::items, one.row, std::string(storage::vacant_page), size);
    if (of_documents)
      transaction.write({Column::originals, key_of(one.row), {}, Write::Kind::erase});
  }
  if (newcomers.rows.empty()) return;
  const write::Signed made = write::Signer(edit.meta).sign(newcomers.records);
  for (std::size_t i = 0; i < newcomers.rows.size(); ++i) {
    const Bytes record = newcomers.records[i].bytes();
    transaction.put(Column::items, newcomers.rows[i],
                    std::string(of_documents ? made.items.view()[i] : record));
    if (of_documents)
      transaction.write({Column::originals, key_of(newcomers.rows[i]),
                         std::string(storage::document_in(record))});
  }
  add_refinements(edit, newcomers.rows, made.signatures.view());
  add_entries(edit, newcomers.rows, made.signatures.view());
}

}  // namespace nearstone::update
