// One search of a kdtree, for neighbours or a box: scan float32 points, and measure exactly those
// that rounding leaves in doubt. It does no I/O: it wants the pages that it lacks, and is resumed.
#pragma once

#include <vector>

#include "lib/kdtree/space.h"
#include "lib/query/collector.h"
#include "lib/query/effort.h"
#include "storage/page_store.h"

namespace nearstone::kdtree {

// In fewer dimensions an approximate search would save next to nothing, and in more, calibrating it
// would read the whole tree hundreds of times.
inline bool approximates(const storage::Meta& meta) {
  return meta.dimensions > 4 && meta.dimensions <= 100;
}

struct PageName {
  storage::Column column;
  std::uint32_t number;
};

// The page that holds a child of this page.
inline PageName page_of(storage::Child child, std::uint32_t parent) {
  return {child.kind() == storage::Child::leaf ? storage::Column::leaves : storage::Column::nodes,
          child.kind() == storage::Child::node ? parent : child.number()};
}

inline storage::Child root_of(const storage::Meta& meta) {
  if (meta.count == 0) return {};
  return {storage::Child::subtree, meta.root};
}

class Search {
 public:
  static std::size_t memory_for(const storage::Meta& meta);

  explicit Search(const storage::Meta& meta);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  // Exact without an effort. The hits go to `collector`, which has been started.
  void start(const std::optional<query::Effort>& effort, query::Collector& collector);
  // True once finished. Else it waits for a fetch, or has had a long turn.
  bool resume(storage::PageReader& reader);

 private:
  // A leaf that has candidates. Valid within one turn.
  struct Visit {
    storage::Packed items;
    storage::Rows rows;
  };

  [[nodiscard]] bool may_have_matches(storage::Child child) const;
  void scan(const storage::PageReader& reader, storage::Page page);
  void drop_far_candidates();
  std::span<const std::int32_t> within_limit();
  void hand_over();
  void want_pages(storage::PageReader& reader);

  simd::TreeWalk walk_{};
  simd::Step step_{};
  Space space_;
  const simd::Kernels* kernels_;
  const simd::TreeKernels* by_distance_;
  const simd::TreeKernels* by_box_;
  const simd::TreeKernels* tree_ = nullptr;
  query::Collector* collector_ = nullptr;
  const attributes::Matches* matches_ = nullptr;

  std::vector<double> point_;
  std::vector<float> framed_;
  std::vector<Visit> visits_;
  std::vector<float> lowest_;
  std::vector<float> highest_;
  std::vector<std::int32_t> places_;  // A visit's number times max_leaf_items, plus an item's.
  std::vector<std::int32_t> kept_;
  std::vector<float> scratch_;
  std::size_t sifted_ = 0;  // The number of candidates when they were last sifted.
};

}  // namespace nearstone::kdtree
