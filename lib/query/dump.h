// Prints the stored structure of an index as stable text.
#pragma once

#include <iosfwd>

#include "storage/page_store.h"

namespace nearstone::query {

// Reports damage in the text, carries on, and returns whether all was sound.
bool dump(storage::PageStore& store, const storage::Meta& meta, std::ostream& out);

}  // namespace nearstone::query
