// Turns cells of records into the pages that pages.fbs describes.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lib/lsh/clustering.h"

namespace nearstone::lsh {

// A page as an entry of the node above it. Its record is the rotated centre, then this.
struct Child {
  float radius;  // The typical distance of the items below it from the centre.
  std::uint32_t page;
};

struct EncodedPage {
  std::string page;
  std::string refinements;  // Of a bucket.
  Point centre;
  float radius = 0;
};

// Values of one byte are hardly larger than their refinements would be.
inline bool has_refinements(const storage::Meta& meta) { return size_of(meta.value_type) > 1; }

EncodedPage encode_bucket(const Space& space, const Cell& cell, storage::Row first_row);
EncodedPage encode_node(const storage::Meta& meta, std::span<const Record> children,
                        std::uint32_t level);

}  // namespace nearstone::lsh
