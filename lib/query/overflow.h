// Sorts, on disk, an answer that has outgrown memory.
#pragma once

#include <map>

#include "lib/query/answers.h"
#include "nearstone/options.h"
#include "nearstone/results.h"
#include "storage/sorter.h"

namespace nearstone::query {

class Overflow {
 public:
  // It keeps both references.
  Overflow(const Engine& engine, const Question& question);

  // Takes the collector's hits away, and lowers its bound once k have been taken.
  void take(Collector& collector);
  // Hands on the first k, in parts of `size`, and returns their number.
  std::uint64_t drain(std::size_t size, const std::function<void(const Results&)>& receive,
                      const ProgressCallback& progress);

 private:
  const Engine* engine_;
  Form form_;
  std::size_t k_;
  storage::Sorter sorter_;
  // Runs of the hits that may be among the k nearest: the greatest distance in each, and its
  // length.
  std::multimap<double, std::size_t> runs_;
  std::size_t in_runs_ = 0;
};

}  // namespace nearstone::query
