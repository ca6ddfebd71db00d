// Keeps the nodes of a changing kdtree within their width, as an R*-tree does (Beckmann et al.,
// 1990).
#pragma once

#include <span>
#include <vector>

#include "lib/kdtree/branch.h"

namespace nearstone::kdtree {

// The place of the child whose box would grow least. Of those the smallest, and of those the last.
std::size_t choose_child(std::span<const Branch> children, const double* point);

// One node over these branches, or several if they are too many. None if there are none.
std::vector<Branch> regroup(std::vector<Branch> children, bool in_id_order);

}  // namespace nearstone::kdtree
