// The difference between two states of a page, so that a small change is a small write. Format
// version 1, in which each number is a LEB128:
//
//   the size of the old page, and the low 32 bits of the new one's XXH3
//   for each edit: the bytes to keep, the bytes to drop, and the count and bytes to put in
//
// What follows the last edit is kept.
#pragma once

#include <optional>
#include <string>

#include "storage/keys.h"

namespace nearstone::storage {

// Empty if it would take over a third of the new page.
std::optional<std::string> make_patch(Bytes old_page, Bytes new_page);

// False if the patch is malformed, or was made for a page of another size.
[[nodiscard]] bool apply_patch(Bytes old_page, Bytes patch, std::string& new_page);
// Whether it is the page that the patch was to make, as it is unless an earlier patch was lost.
[[nodiscard]] bool is_result_of(Bytes patch, Bytes page);

}  // namespace nearstone::storage
