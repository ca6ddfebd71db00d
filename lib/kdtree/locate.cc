#include "lib/kdtree/locate.h"

namespace nearstone::kdtree {

void locate(storage::PageReader& reader, storage::Row row,
            const std::function<void(const storage::LeafPage&, std::size_t place)>& visit) {
  const storage::ListPlace listed = place_in(storage::List::places, number_of(row));
  std::uint32_t number = storage::nowhere;
  reader.read_each(listed.column, {&listed.page, 1},
                   [&](std::size_t /*index*/, storage::Bytes page) {
                     number = storage::entry_of(page, listed.entry);
                   });
  if (number == storage::nowhere) return;
  reader.read_each(storage::Column::leaves, {&number, 1},
                   [&](std::size_t /*index*/, storage::Bytes page) {
                     const storage::LeafPage leaf = storage::view_leaf(page.data());
                     for (std::size_t place = 0; place < leaf.items.count; ++place) {
                       if (leaf.rows[place] == number_of(row)) return visit(leaf, place);
                     }
                     reader.store().database().throw_damaged("a row is not in its place");
                   });
}

}  // namespace nearstone::kdtree
