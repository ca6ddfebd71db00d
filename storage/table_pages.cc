#include "storage/table_pages.h"

#include <table_pages_generated.h>

#include <algorithm>

#include "storage/flat.h"

namespace nearstone::storage {

// A builder fills its buffer from the end, and what a probe reads first is to begin the page.
std::string encode(const TablePage& page, const Meta& meta) {
  const std::size_t count = page.rows.size();
  FlatBufferBuilder builder(256 + count * (20 + 8 * meta.tables.sketch_words));
  const auto sketches = builder.CreateVector(page.sketches, count * meta.tables.sketch_words);
  const auto sizes = is_document(meta.value_type) ? builder.CreateVector(page.sizes, count) : 0;
  const auto rows = put(builder, page.rows);
  const auto chain = put(builder, page.chain, page.fences.size());
  const auto fences = put(builder, page.fences);
  const auto starts = builder.CreateVector(page.starts, page.keys.size() + 1);
  const auto keys = put(builder, page.keys);
  return finish(builder, stored::CreateTablePage(builder, count, page.keys.size(), page.chain.first,
                                                 page.fences.size(), keys, starts, fences, chain,
                                                 rows, sizes, sketches));
}

bool is_sound_table_page(Bytes page, const Meta& meta) {
  if (!verifies<stored::TablePage>(page)) return false;
  const auto& table = *flatbuffers::GetRoot<stored::TablePage>(page.data());
  const std::size_t count = table.count();
  const auto starts = view(table.starts());
  const auto rows = view(table.rows());
  return are_aligned(table.keys(), table.fences(), table.sketches()) &&
         count <= max_table_entries && view(table.keys()).size() == table.key_count() &&
         starts.size() == table.key_count() + 1U && std::ranges::is_sorted(starts) &&
         starts.back() == count && view(table.fences()).size() == table.chained() &&
         are_sound({table.first_chained(), start_of(table.chain())}, view(table.chain()),
                   table.chained(), meta.size(Column::chains).pages) &&
         rows.size() == count && are_sound({0, rows.data()}, rows, count, meta.rows) &&
         (is_document(meta.value_type) ? view(table.sizes()).size() == count
                                       : table.sizes() == nullptr) &&
         view(table.sketches()).size() == count * meta.tables.sketch_words;
}

TablePage view_table_page(const char* page) {
  const auto& table = *flatbuffers::GetRoot<stored::TablePage>(page);
  return {{start_of(table.keys()), table.key_count()},
          start_of(table.starts()),
          {start_of(table.rows()), table.count()},
          start_of(table.sizes()),
          start_of(table.sketches()),
          {table.first_chained(), start_of(table.chain())},
          {start_of(table.fences()), table.chained()}};
}

}  // namespace nearstone::storage
