// Names the buckets around a query, most promising first.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/attributes/matches.h"
#include "lib/lsh/query_point.h"
#include "storage/page_store.h"

namespace nearstone::lsh {

// A page, and an estimate of the score of its centre, less some credit for being wide.
struct Stop {
  float key;
  std::uint32_t page;
};

// The order depends on the query alone, not on what is cached or on how far the caller looks ahead.
class Router {
 public:
  explicit Router(const storage::Meta& meta);

  // It leaves out the buckets that are known to hold none of `matches`.
  void start(const QueryPoint& query, const attributes::Matches* matches = nullptr);

  // Makes `count` buckets upcoming, or all that are left. False if it must wait for a fetch.
  // Above level 0 it is nodes, and there are none from the root's level on.
  bool look_ahead(storage::PageReader& reader, std::size_t count, std::size_t level = 0) {
    return fill(reader, level, count);
  }
  [[nodiscard]] std::span<const Stop> upcoming(std::size_t level = 0) const {
    return levels_[level].upcoming();
  }
  void pass() { ++levels_[0].passed; }

 private:
  // The entries of the nodes opened on one level of the tree.
  struct Level {
    [[nodiscard]] std::span<const Stop> upcoming() const {
      return std::span(taken).subspan(passed);
    }
    void clear();
    void take_best(const simd::Kernels& kernels);

    std::size_t opened = 0;
    float left_out = 0;  // The shares of those nodes that a filter has left out.
    std::vector<std::uint32_t> pages;
    std::vector<float> keys;    // In whole blocks; infinite once taken.
    std::vector<float> minima;  // Of each block.
    std::vector<Stop> taken;
    std::size_t passed = 0;
  };

  bool fill(storage::PageReader& reader, std::size_t level, std::size_t count);
  bool open_nodes(storage::PageReader& reader, std::size_t level, std::size_t count);
  void open(const storage::NodePage& node, Level& level);

  const storage::Meta* meta_;
  const QueryPoint* query_ = nullptr;
  const attributes::Matches* matches_ = nullptr;
  std::vector<Level> levels_;
  std::size_t height_ = 0;  // 0 until the root is open.
  std::vector<std::int8_t> bytes_;
  std::vector<std::int32_t> products_;
};

}  // namespace nearstone::lsh
