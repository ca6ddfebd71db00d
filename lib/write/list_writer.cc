#include "lib/write/list_writer.h"

#include <utility>

namespace nearstone::write {

using storage::Bytes;
using storage::Column;

ListWriter::Pages::Pages(storage::Database& database, Column column, std::size_t memory)
    : table(database, column, memory) {
  entries.fill(storage::nowhere);
}

void ListWriter::Pages::write_page() {
  table.append(std::exchange(is_used, false) ? storage::bytes_of(entries.data(), entries.size())
                                             : storage::vacant_page);
  entries.fill(storage::nowhere);
  ++number;
}

void ListWriter::Pages::set(std::uint32_t page, std::uint32_t entry, std::uint32_t value) {
  while (number < page) write_page();
  entries[entry] = value;
  is_used = true;
}

storage::ColumnSize ListWriter::Pages::finish() {
  if (is_used) write_page();
  return table.finish();
}

ListWriter::ListWriter(storage::Database& database, std::size_t memory)
    : places_(database, Column::places, memory),
      links_(database, Column::links, memory),
      parents_(database.path(), memory) {}

void ListWriter::add_places(std::uint32_t cell, std::size_t rows) {
  for (std::size_t i = 0; i < rows; ++i) {
    const storage::ListPlace place = place_in(storage::List::places, rows_++);
    places_.set(place.page, place.entry, cell);
  }
}

void ListWriter::add_parent(storage::List list, std::uint32_t child, std::uint32_t parent) {
  const storage::ListPlace place = place_in(list, child);
  parents_.add(storage::BigEndian(std::uint64_t{place.page} << 32 | place.entry).bytes(),
               storage::bytes_of(&parent, 1));
}

void ListWriter::finish(storage::Tally& tally) {
  parents_.drain([&](Bytes key, Bytes parent) {
    const auto place = storage::from_big_endian<std::uint64_t>(key);
    links_.set(place >> 32, place, storage::load<std::uint32_t>(parent.data()));
  });
  tally.columns.at(index_of(Column::places)) = places_.finish();
  tally.columns.at(index_of(Column::links)) = links_.finish();
}

}  // namespace nearstone::write
