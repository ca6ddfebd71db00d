// Makes and changes the pages that pages.fbs describes.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lib/lsh/clustering.h"

namespace nearstone::lsh {

// The typical entries of each kind of page, and the most that the root may have.
struct PageSizes {
  explicit PageSizes(const storage::Meta& meta);
  std::size_t bucket;
  std::size_t node;
  std::size_t root;
};

// A page as an entry of the node above it. Its record is the rotated centre, then this.
struct Child {
  float radius;  // The typical distance of the items below it from the centre.
  std::uint32_t page;
};

void add_child(storage::Spool& children, std::span<const float> centre, Child child);
Child child_in(Record record);
// The settings under which such records are clustered.
storage::Meta space_of_children(const storage::Meta& meta);

struct EncodedPage {
  std::string page;
  std::string refinements;  // Of a bucket.
  Point centre;
  float radius = 0;
};

// Values of one byte are hardly larger than their refinements would be.
inline bool has_refinements(const storage::Meta& meta) { return size_of(meta.value_type) > 1; }

EncodedPage encode_bucket(const Space& space, const Cell& cell, storage::Rows rows);
EncodedPage encode_node(const storage::Meta& meta, std::span<const Record> children,
                        std::uint32_t level);

struct Arrival {
  std::uint32_t row;
  storage::Bytes item;
};

struct EditedBucket {
  std::string page;
  std::vector<std::uint16_t> origins;     // Where each entry that is kept has been.
  std::vector<std::uint8_t> refinements;  // The entries of those that are added.
};

// These keep the centre, and move as few entries as they can, so that the patch is small. What is
// `removed` is sorted. They take `all_equal` and `changes` as they are given.
EditedBucket edit_bucket(const Space& space, const storage::BucketPage& old,
                         std::span<const std::uint32_t> removed, std::span<const Arrival> added);
std::string edit_node(const storage::Meta& meta, const storage::NodePage& old,
                      std::span<const std::uint32_t> removed, std::span<const Record> added);

}  // namespace nearstone::lsh
