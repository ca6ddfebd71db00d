// Finds the leaf that holds a row.
#pragma once

#include <functional>

#include "storage/page_store.h"
#include "storage/tree_pages.h"

namespace nearstone::kdtree {

// Unless the row is vacant, `visit` gets the leaf and the row's place in it, within a turn.
void locate(storage::PageReader& reader, storage::Row row,
            const std::function<void(const storage::LeafPage&, std::size_t place)>& visit);

}  // namespace nearstone::kdtree
