// Splits lines into the cells of a table.
#include "input/csv_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "words.h"

namespace nearstone::cli {

CsvRows::CsvRows(LineReader& lines, Dialect dialect, std::uint64_t skip_lines)
    : lines_(lines), dialect_(dialect) {
  while (skip_lines > 0 && lines.next()) --skip_lines;
  // Strict, because a stray quote would otherwise swallow the rows after it unnoticed.
  csv_init(&parser_, CSV_STRICT);
  csv_set_delim(&parser_, dialect_.delimiter);
  csv_set_blk_size(&parser_, 64 << 10);
  unquoted_.reserve(lines.longest() + line_padding);  // Growing would need a second copy.
}

CsvRows::~CsvRows() { csv_free(&parser_); }

bool CsvRows::next() {
  while (const auto line = lines_.next()) {
    line_ = lines_.line();
    if (!split_plain(*line) && !split_quoted(*line)) return false;
    if (cells_.size() > max_columns) {
      return refuse(fmt::format("the row has more than {} cells, the limit", max_columns));
    }
    filled_ = cells_.size();
    while (filled_ > 0 && trimmed(cells_[filled_ - 1]).empty()) --filled_;
    // This is how a table of one column tells an empty cell from an empty line.
    if (*line == R"("")") filled_ = 1;
    if (filled_ > 0 || cells_.size() == dialect_.width_of_empty_rows) return true;
  }
  return false;
}

// The fast path, which copies nothing. Leaves to libcsv any row with quotes that do more than
// enclose a cell.
bool CsvRows::split_plain(std::string_view line) {
  cells_.clear();
  const char* const end = line.data() + line.size();
  for (const char* start = line.data(); cells_.size() <= max_columns;) {
    const char* stop = start;
    if (dialect_.has_quotes && start != end && *start == '"') {
      const std::size_t length = std::string_view(start + 1, end).find('"');
      if (length == std::string_view::npos) return false;
      stop += length + 2;
      if (stop != end && *stop != dialect_.delimiter) return false;
      cells_.emplace_back(start + 1, length);
    } else {
      stop +=
          std::min<std::size_t>(std::string_view(start, end).find(dialect_.delimiter), end - start);
      if (cells_.emplace_back(trimmed({start, stop})).starts_with('"') && dialect_.has_quotes)
        return false;
    }
    if (stop == end) break;
    start = stop + 1;
  }
  return true;
}

bool CsvRows::split_quoted(std::string_view line) {
  const auto on_cell = [](void* text, std::size_t size, void* self) {
    auto& rows = *static_cast<CsvRows*>(self);
    if (rows.cell_ends_.size() > max_columns) return;
    if (size > 0) rows.unquoted_.append(static_cast<const char*>(text), size);
    rows.cell_ends_.push_back(rows.unquoted_.size());
  };
  const auto on_row = [](int /*end*/, void* self) {
    static_cast<CsvRows*>(self)->row_ended_ = true;
  };
  unquoted_.clear();
  cell_ends_.clear();
  row_ended_ = false;
  for (std::size_t row_bytes = 0;;) {
    for (const std::string_view text : {line, std::string_view("\n")}) {
      if (csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) != text.size()) {
        return refuse(
            "a quote is out of place; put the cell in quotes and double those within, or pass "
            "--no-quotes if no cell is in quotes");
      }
      row_bytes += text.size();
    }
    if (row_ended_) break;
    const auto more = lines_.next();
    if (!more) return refuse("a quote opens in this row and is not closed");
    if (row_bytes + more->size() > lines_.longest()) {
      return refuse(fmt::format(
          "a quote opens in this row and is not closed within {} MiB; a text so long needs more "
          "--memory",
          lines_.longest() >> 20));
    }
    lines_.admit(row_bytes + more->size(), place());
    line = *more;
  }
  unquoted_.append(line_padding, ' ');
  cells_.clear();
  std::size_t start = 0;
  for (const std::size_t end : cell_ends_) {
    cells_.emplace_back(unquoted_.data() + start, end - start);
    start = end;
  }
  return true;
}

bool CsvRows::refuse(std::string_view cause) const {
  if (lines_.sampling()) return false;
  place().fail(cause);
}

}  // namespace nearstone::cli
