// The difference between two states of a page, so that a small change is a small write. Format
// version 1, in which each number is a LEB128:
//
//   the size of the old page
//   for each edit: the bytes to keep, the bytes to drop, and the count and bytes to put in
//
// What follows the last edit is kept.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "storage/keys.h"

namespace nearstone::storage {

struct Splice {
  std::size_t offset;
  std::size_t dropped;
  std::string put;
};

// The splices ascend, and do not overlap.
std::string make_patch(std::size_t old_size, std::span<const Splice> splices);
// Empty if it would take over a third of the new page.
std::optional<std::string> make_patch(Bytes old_page, Bytes new_page);

// False if the patch is malformed, or was made for a page of another size.
[[nodiscard]] bool apply_patch(Bytes old_page, Bytes patch, std::string& new_page);
// Of a page that has room to grow. False, with nothing changed, unless the patch is sound and moves
// nothing but what follows its last edit. `size` is updated.
[[nodiscard]] bool apply_in_place(char* page, std::size_t& size, Bytes patch,
                                  const std::function<bool(std::size_t new_size)>& fits);

}  // namespace nearstone::storage
