// Sorts more pairs of a key and a value than fit in memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "storage/spool.h"

namespace nearstone::storage {

class Sorter {
 public:
  using Visitor = std::function<void(Bytes key, Bytes value)>;

  Sorter(std::filesystem::path folder, std::size_t memory);

  // Pairs that come in order take the least time.
  void add(Bytes key, Bytes value);
  // Visits the pairs by key, then by value, and leaves the sorter empty.
  void drain(const Visitor& visit);

 private:
  struct Run {
    Spool pairs;
    int merges;  // Runs of equal age are merged, so that each pair is copied a few times only.
  };

  void drain_unsorted(const Visitor& visit);
  void merge_runs_from(std::size_t first, const Visitor& visit);
  void add_run(int merges, const std::function<void(const Visitor&)>& fill);

  std::filesystem::path folder_;
  std::size_t memory_;
  Spool unsorted_;
  std::uint64_t last_prefix_ = 0;
  bool ascending_ = true;  // Whether the prefixes in `unsorted_` are, so that it needs no sorting.
  std::vector<Run> runs_;
};

}  // namespace nearstone::storage
