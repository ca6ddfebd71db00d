// Keeps the router of the learned family in step with its buckets.
#pragma once

#include <map>

#include "lib/lsh/encoding.h"
#include "lib/update/edit.h"

namespace nearstone::update {

// Whether so many entries have come and gone that a page's centre may no longer fit them.
constexpr bool is_stale(std::size_t changes, std::size_t entries) {
  return changes > 2 * entries + 16;
}

// Reorders the records, and returns their cells of about so many.
std::vector<lsh::Cell> cluster(const Edit& edit, const storage::Meta& space,
                               std::span<storage::Record> records, std::size_t cell_size);

class RouterEditor {
 public:
  explicit RouterEditor(Edit& edit) : edit_(&edit), sizes_(edit.meta) {}

  // Before its page is vacated.
  void detach(std::uint32_t bucket);
  // Under the nearest node. Its page has been put.
  void attach(std::uint32_t bucket, std::span<const float> centre);
  // Changes each node once, from the bottom up.
  void finish();

 private:
  struct NodeChange {
    std::vector<std::uint32_t> removed;
    std::vector<std::uint32_t> added;
  };
  using NodeChanges = std::map<std::uint32_t, NodeChange>;  // `nowhere` stands for a new root.

  void change(std::uint32_t number, NodeChange& change, std::uint32_t level, NodeChanges& above);
  std::vector<std::uint32_t> write_nodes(std::span<const std::uint32_t> children,
                                         std::uint32_t level, std::size_t most);
  [[nodiscard]] storage::Spool read_children(std::span<const std::uint32_t> children,
                                             std::uint32_t level) const;

  Edit* edit_;
  lsh::PageSizes sizes_;
  NodeChanges changes_;
};

}  // namespace nearstone::update
