// Takes items out of the buckets of the learned family and puts others in, splitting those that
// overflow.
#pragma once

#include <map>

#include "lib/update/router_editor.h"

namespace nearstone::update {

struct BucketChange {
  std::vector<std::uint32_t> removed;
  std::vector<lsh::Arrival> added;
};
// `nowhere` stands for the first bucket of an empty index.
using BucketChanges = std::map<std::uint32_t, BucketChange>;

// With so few items a bucket costs a search more than it saves.
inline bool is_thin(const storage::Meta& meta, std::size_t items) {
  return items < lsh::PageSizes(meta).bucket / 4;
}

// Changes the buckets, their refinements, the places and the router, and notes the chores.
void edit_buckets(Edit& edit, BucketChanges& changes);

// Copies of items as they were before the edit.
void read_items(const Edit& edit, std::span<const std::uint32_t> rows,
                const std::function<void(std::size_t index, storage::Bytes item)>& visit);

}  // namespace nearstone::update
