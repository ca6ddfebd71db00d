#include "lib/kdtree/locate.h"

#include "lib/kdtree/search.h"

namespace nearstone::kdtree {

using storage::Child;

void locate(storage::PageReader& reader, const storage::Meta& meta, storage::Row row,
            const std::function<void(const storage::LeafPage&, std::size_t place)>& visit) {
  Child child = root_of(meta);
  std::uint32_t parent = 0;
  std::uint32_t place = number_of(row);  // Among the items below the child.
  for (; child.kind() != Child::none; reader.fetch()) {
    const storage::PageReader::Turn turn(reader);
    while (child.kind() != Child::none) {
      const auto [column, number] = page_of(child, parent);
      const storage::Page page = reader.find(column, number);
      if (!page) {
        reader.want(column, number);
        break;
      }
      if (child.kind() == Child::leaf) {
        const storage::LeafPage leaf = storage::view_leaf(page.data());
        if (place < leaf.items.count) return visit(leaf, place);
        child = {};
        break;
      }
      const storage::SubtreePage subtree = storage::view_subtree(page.data());
      std::size_t entry = child.kind() == Child::node ? child.number() * storage::node_width : 0;
      const std::size_t end = entry + storage::node_width;
      for (; entry < end && place >= subtree.counts[entry]; ++entry) place -= subtree.counts[entry];
      child = entry < end ? subtree.children[entry] : Child();
      parent = number;
    }
  }
  reader.store().database().throw_damaged("the counts of its tree leave out a row");
}

}  // namespace nearstone::kdtree
