// Makes of values the keys by which they are compared and posted, format version 1.
//
// A *full key* orders by its bytes as the value does, and never ends in a zero.
//   a number or timestamp   the greatest float64 not above it, as 2^63 plus or minus the bits of
//   its
//                           magnitude, and then what an integer has more, in 2 bytes; big-endian
//   a boolean               the byte 1 or 2
//   a string                each byte plus 1, which UTF-8 has room for
// Postings cut a full key of over 40 bytes there, and add 4 bytes of its hash. A list is posted
// under the key of each string, and under the byte 255 so that an empty one is not null.
#pragma once

#include <string>
#include <vector>

#include "lib/attributes/record.h"
#include "storage/posting_pages.h"

namespace nearstone::attributes {

inline constexpr std::size_t max_whole_key = 40;
inline constexpr Bytes any_list = "\xff";

// Not of a list.
std::string full_key_of(Cell cell);
storage::PostingKey cut_key(Bytes full_key);

// Appends the distinct entries of one row for one attribute.
void add_postings(Cell cell, std::uint32_t row, bool is_added, std::vector<storage::Posting>& out);

// By key and then by row. An entry that is both taken and added is left out.
void settle(std::vector<storage::Posting>& postings);

}  // namespace nearstone::attributes
