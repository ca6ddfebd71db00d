// Finds the leaf that holds a row, by the counts of the subtrees.
#pragma once

#include <functional>

#include "storage/page_store.h"
#include "storage/tree_pages.h"

namespace nearstone::kdtree {

// `visit` gets the leaf and the row's place in it, and runs within a turn.
void locate(storage::PageReader& reader, const storage::Meta& meta, storage::Row row,
            const std::function<void(const storage::LeafPage&, std::size_t place)>& visit);

}  // namespace nearstone::kdtree
