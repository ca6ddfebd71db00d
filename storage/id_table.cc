#include "storage/id_table.h"

#include <pages_generated.h>

#include "storage/flat.h"

namespace nearstone::storage {
namespace {

constexpr std::size_t page_bytes = 3800;  // Just under one of RocksDB's blocks.

class IdPage {
 public:
  IdPage(const Database& database, Bytes stored) : aligned_(stored.begin(), stored.end()) {
    if (verifies<stored::IdPage>({aligned_.data(), aligned_.size()})) {
      const auto* page = flatbuffers::GetRoot<stored::IdPage>(aligned_.data());
      rows = view(page->rows());
      const Bytes bytes = view_bytes(page->keys());
      keys = {bytes.data(), start_of(page->ends()), static_cast<std::uint32_t>(rows.size()),
              page->stride()};
      if (!rows.empty() && keys.fill(bytes, view(page->ends()), 1)) return;
    }
    database.throw_damaged("a page of ids is malformed");
  }

  [[nodiscard]] std::optional<Row> find(Bytes key) const {
    const auto key_at = [&](const std::uint32_t& row) { return keys[&row - rows.data()]; };
    const auto found = std::ranges::lower_bound(rows, key, {}, key_at);
    return found != rows.end() && key_at(*found) == key ? std::optional(Row{*found}) : std::nullopt;
  }

  std::span<const std::uint32_t> rows;
  Packed keys;

 private:
  std::vector<char> aligned_;
};

IdEntry entry_in(const Database& database, Bytes stored) {
  if (stored.empty()) return {std::nullopt, true};
  if (stored.size() != sizeof(Row) + 1) database.throw_damaged("a new id is malformed");
  return {load<Row>(stored.data()), stored.back() != 0};
}

}  // namespace

IdWriter::IdWriter(Database& database, Bytes spare_settings, std::size_t memory)
    : table_(database, Column::ids, memory) {
  table_.put({}, spare_settings);
}

void IdWriter::add(Bytes key, Row row) {
  keys_.add(key);
  rows_.push_back(number_of(row));
  if (keys_.bytes() + sizeof(Row) * rows_.size() >= page_bytes) write_page();
}

void IdWriter::write_page() {
  const Packed keys = keys_.view();
  FlatBufferBuilder builder(2 * page_bytes);
  const auto rows = put<std::uint32_t>(builder, rows_);
  const auto [bytes, ends] = put(builder, keys);
  table_.put(
      keys[keys.count - 1],
      storage::finish(builder, stored::CreateIdPage(builder, bytes, keys.stride, ends, rows)));
  keys_.clear();
  rows_.clear();
}

void IdWriter::finish() {
  if (!rows_.empty()) write_page();
  table_.finish();
}

std::vector<IdEntry> find_ids(const Database& database, std::span<const Bytes> keys) {
  std::vector<IdEntry> entries(keys.size());
  std::vector<Bytes> old_keys;
  std::vector<IdEntry*> old_entries;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (const auto stored = database.get(Column::new_ids, keys[i])) {
      entries[i] = entry_in(database, *stored);
    } else if (!keys[i].empty()) {
      old_keys.push_back(keys[i]);
      old_entries.push_back(&entries[i]);
    }
  }
  std::optional<IdPage> page;
  database.seek_each(Column::ids, old_keys, [&](std::size_t i, Bytes last_key, Bytes stored) {
    if (!page || page->keys[page->rows.size() - 1] != last_key) page.emplace(database, stored);
    const std::optional<Row> row = page->find(old_keys[i]);
    *old_entries[i] = {row, row.has_value()};
  });
  return entries;
}

Write id_record(Bytes key, IdEntry entry) {
  Write record{Column::new_ids, std::string(key)};
  if (entry.row) {
    record.value = bytes_of(&*entry.row, 1);
    record.value += static_cast<char>(entry.is_in_page);
  } else if (!entry.is_in_page) {
    record.kind = Write::Kind::erase;
  }
  return record;
}

void for_each_id(const Database& database, const std::function<void(Bytes, Row)>& visit) {
  bool has_overrides = false;
  database.scan(Column::new_ids, {}, [&](Bytes key, Bytes stored) {
    const IdEntry entry = entry_in(database, stored);
    has_overrides |= entry.is_in_page;
    if (entry.row) visit(key, *entry.row);
    return true;
  });
  database.scan(Column::ids, {}, [&](Bytes last_key, Bytes stored) {
    if (last_key.empty()) return true;
    const IdPage page(database, stored);
    for (std::size_t i = 0; i < page.rows.size(); ++i) {
      if (!has_overrides || !database.get(Column::new_ids, page.keys[i]))
        visit(page.keys[i], Row{page.rows[i]});
    }
    return true;
  });
}

}  // namespace nearstone::storage
