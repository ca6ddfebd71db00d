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

  std::span<const std::uint32_t> rows;
  Packed keys;

 private:
  std::vector<char> aligned_;
};

}  // namespace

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

std::optional<Row> find_row(const Database& database, Bytes key) {
  const auto stored = database.get_at_or_after(Column::ids, key);
  if (!stored) return std::nullopt;
  const IdPage page(database, *stored);
  const auto key_at = [&](const std::uint32_t& row) { return page.keys[&row - page.rows.data()]; };
  const auto found = std::ranges::lower_bound(page.rows, key, {}, key_at);
  return found != page.rows.end() && key_at(*found) == key ? std::optional(Row{*found})
                                                           : std::nullopt;
}

std::uint64_t count_ids(const Database& database) {
  std::uint64_t count = 0;
  database.scan(Column::ids, {}, [&](Bytes /*key*/, Bytes page) {
    count += IdPage(database, page).rows.size();
    return true;
  });
  return count;
}

}  // namespace nearstone::storage
