// Applies a filter to a bitmap of rows, by their postings.
#pragma once

#include <span>

#include "lib/attributes/filter.h"
#include "storage/page_store.h"

namespace nearstone::attributes {

// Clears the bits of the rows that do not match. `rows` holds whole chunks, from the first on.
void narrow(const Filter& filter, const storage::Meta& meta, storage::PageReader& reader,
            std::span<std::uint64_t> rows);

}  // namespace nearstone::attributes
