// Puts rows of one size in the order of their numbers, in little memory however many there are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/row_writer.h"

namespace nearstone::formats {

// The numbers are cut into ranges whose rows fit in memory. Each range gathers its rows in a part
// of one nameless file, which is made only if there are several.
class RowSorter {
 public:
  // An empty `folder` stands for that of temporary files.
  RowSorter(std::uint32_t rows, std::size_t row_bytes, std::filesystem::path folder);
  RowSorter(const RowSorter&) = delete;
  RowSorter& operator=(const RowSorter&) = delete;
  ~RowSorter();

  // Each number below `rows` must come exactly once.
  void add(std::uint32_t number, std::string_view row);
  // Hands over the rows, one at a time.
  void drain(const Write& write);

 private:
  struct Range {
    std::string held;  // Records: a number, then its row.
    std::size_t spilled_bytes = 0;
  };

  void spill(std::size_t range);
  void seek(std::size_t range, std::size_t offset);
  [[noreturn]] void fail() const;

  std::size_t record_bytes_;
  std::size_t rows_per_range_;
  std::vector<Range> ranges_;
  std::size_t most_held_;  // Bytes, by one range.
  std::filesystem::path folder_;
  std::FILE* file_ = nullptr;
};

}  // namespace nearstone::formats
