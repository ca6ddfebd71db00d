// Splits lines into the cells of a table.
#pragma once

#include <csv.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/line_reader.h"

namespace nearstone::cli {

inline constexpr std::size_t max_columns = 32768;

struct Dialect {
  char delimiter = ',';
  bool has_quotes = true;  // Or else a quote is a character like any other.
  // If set, a row of so many empty cells is not passed over.
  std::optional<std::size_t> width_of_empty_rows{};
};

class CsvRows {
 public:
  // Starts at the current line, after passing over `skip_lines`.
  CsvRows(LineReader& lines, Dialect dialect, std::uint64_t skip_lines);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows();

  // Moves to the next row that has anything in it. While the lines are sampled, a malformed row
  // just ends the sample, since the delimiter may be the wrong one.
  bool next();

  // Valid until next(). Cells that were not in quotes are trimmed. `line_padding` bytes after each
  // are readable.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  // The number of cells up to the last that is not empty.
  [[nodiscard]] std::size_t filled() const { return filled_; }
  // Of the row's first line.
  [[nodiscard]] std::uint64_t line() const { return line_; }
  [[nodiscard]] Place place() const { return {.file = lines_.place().file, .line = line_}; }

 private:
  bool split_plain(std::string_view line);
  bool split_quoted(std::string_view line);
  [[nodiscard]] bool refuse(std::string_view cause) const;

  LineReader& lines_;
  Dialect dialect_;
  csv_parser parser_{};
  std::string unquoted_;
  std::vector<std::size_t> cell_ends_;  // In unquoted_.
  bool row_ended_ = false;
  std::vector<std::string_view> cells_;
  std::size_t filled_ = 0;
  std::uint64_t line_ = 0;
};

}  // namespace nearstone::cli
