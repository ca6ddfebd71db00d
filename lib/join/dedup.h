// Finds the items that lie too near to one that is kept.
#pragma once

#include "lib/join/join.h"

namespace nearstone::join {

// Of a join of one engine with itself, by radius.
void find_duplicates(const Join& join, const DuplicatesCallback& receive);
// Each item of `left` that has one of `right` within the radius.
void find_duplicates_against(Join join, const DuplicatesCallback& receive);

}  // namespace nearstone::join
