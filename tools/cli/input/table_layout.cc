// Works out from a sample how a table is laid out: delimiter, header and columns.
#include "input/table_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <compare>
#include <map>
#include <tuple>

#include "input/csv_rows.h"
#include "input/numbers.h"
#include "mapping/name_finder.h"
#include "words.h"

namespace nearstone::cli {
namespace {

using Cells = std::span<const std::string_view>;

struct RowShape {
  std::uint64_t line = 0;
  std::size_t cells = 0;
  std::size_t filled = 0;
  std::size_t values = 0;  // Cells that are numbers or lists of them.
  bool has_fraction = false;
  bool is_comment = false;
  bool names_documents = false;  // A cell is the name of the column of texts or sets.
};

constexpr auto delimiters = std::to_array({'\t', ';', ',', '|'});
// A first line of this and a character tells Excel the delimiter.
constexpr std::string_view excel_hint = "sep=";

bool names_documents(std::string_view cell, const InputOptions& options) {
  constexpr std::size_t longest_name = 256;
  if (cell.size() > longest_name) return false;
  const std::string name = folded(cell);
  const auto& stated = options.text_column ? options.text_column : options.set_column;
  return stated ? name == folded(*stated) : name == "text" || name == "set";
}

std::vector<RowShape> first_shapes(LineReader& lines, char delimiter, const InputOptions& options) {
  constexpr std::size_t enough = 64;
  constexpr std::size_t most_titles = 4;
  lines.restart_sample();
  CsvRows rows(lines, {delimiter, !options.no_quotes}, options.skip_lines);
  std::vector<RowShape> shapes;
  while (shapes.size() < enough && rows.next()) {
    RowShape shape{rows.line(), rows.cells().size(), rows.filled()};
    shape.is_comment = rows.cells().front().starts_with("# ") ||
                       (shape.line == 1 && rows.cells().front().starts_with(excel_hint));
    for (const std::string_view cell : rows.cells()) {
      if (shapes.size() <= most_titles && !is_number(cell) && names_documents(cell, options)) {
        shape.names_documents = true;
      }
      if (!is_number(cell) && !resembles_list(cell)) continue;
      ++shape.values;
      if (cell.find_first_of(".,") != std::string_view::npos) shape.has_fraction = true;
    }
    shape.names_documents = shape.names_documents && !shape.has_fraction;
    shapes.push_back(shape);
  }
  return shapes;
}

struct Width {
  std::size_t cells = 0;
  std::size_t rows = 0;
};

Width commonest_width(std::span<const RowShape> shapes, std::size_t RowShape::*measure) {
  std::map<std::size_t, std::size_t> rows_of_width;
  for (const RowShape& shape : shapes) rows_of_width[shape.*measure] += shape.is_comment ? 0 : 1;
  Width commonest;
  for (const auto& [cells, rows] : rows_of_width) {
    if (rows >= commonest.rows) commonest = {cells, rows};
  }
  return commonest;
}

// The one that splits most rows evenly. A comma loses a tie, since it may be a decimal mark.
// Texts are full of delimiters, so a header that names their column counts for more.
char find_delimiter(LineReader& lines, const InputOptions& options) {
  const std::string_view first = lines.next().value_or("");
  if (first.starts_with(excel_hint) && first.size() == excel_hint.size() + 1) return first.back();
  char best = ',';
  std::tuple<bool, bool, std::size_t> best_fit;
  for (const char delimiter : delimiters) {
    const auto shapes = first_shapes(lines, delimiter, options);
    const auto header = std::ranges::find(shapes, true, &RowShape::names_documents);
    Width width = commonest_width(shapes, &RowShape::cells);
    const bool has_header = header != shapes.end();
    if (has_header) {
      width.cells = header->cells;
      width.rows = std::ranges::count(shapes, header->cells, &RowShape::cells);
    }
    const bool splits = width.cells > 1;
    const std::tuple fit(has_header, splits, width.rows);
    if ((has_header || splits) && std::is_gt(fit <=> best_fit)) {
      best = delimiter;
      best_fit = fit;
    }
  }
  return best;
}

// Drops titles, which are narrower than the table, and comments. A comment as wide as the data
// right below it is the header, as numpy.savetxt writes it.
std::span<const RowShape> without_titles(std::span<const RowShape> shapes) {
  const std::size_t width = commonest_width(shapes, &RowShape::filled).cells;
  while (shapes.size() > 1) {
    const bool is_header = shapes[0].filled == width && shapes[1].values > 0;
    if (shapes[0].names_documents) break;
    if (shapes[0].is_comment ? is_header : shapes[0].filled >= width) break;
    shapes = shapes.subspan(1);
  }
  return shapes;
}

// Whether a row has the names that the options or an earlier file lead us to expect.
bool has_expected_names(Cells row, const Schema& schema) {
  const mapping::NameFinder names(row);
  const auto has_all = [&](const std::vector<std::string>& wanted) {
    return !wanted.empty() &&
           std::ranges::all_of(wanted, [&](const std::string& name) { return names.has(name); });
  };
  return names.has(schema.options.id_column.value_or("id")) || names.has("vector") ||
         (schema.mapping && has_all(schema.mapping->values));
}

// The first number of a row of integers that rise by one, as numbered columns and years do.
std::optional<std::uint64_t> start_of_sequence(Cells row) {
  const auto start = row.size() >= 2 ? parse_unsigned(row.front()) : std::nullopt;
  for (std::size_t i = 1; start && i < row.size(); ++i) {
    if (parse_unsigned(row[i]) != *start + i) return {};
  }
  return start;
}

// `shapes` starts with that of the row in question.
FirstRow judge_first_row(const CsvRows& rows, std::span<const RowShape> shapes,
                         const Schema& schema) {
  if (!schema.options.header.empty()) return FirstRow::data;
  const Cells row = rows.cells().first(rows.filled());
  const std::size_t values = shapes.front().values;
  const bool like_next_row = values > 0 && shapes.size() > 1 && shapes[1].values == values;
  if (2 * values < row.size() && !shapes.front().has_fraction && !like_next_row) {
    return FirstRow::names;
  }
  if (shapes.front().names_documents || has_expected_names(row, schema)) return FirstRow::names;
  // An empty corner and numbered columns are what pandas writes.
  if (row.front().empty() && start_of_sequence(row.subspan(1))) return FirstRow::names;
  if (values == row.size()) {
    const auto start = shapes.size() > 1 ? start_of_sequence(row) : std::nullopt;
    const bool stands_out = std::ranges::all_of(shapes.subspan(1), &RowShape::has_fraction);
    if (!start || !(stands_out || (start == 0 && row.size() > 2))) return FirstRow::data;
  }
  const std::vector<std::string> cells(row.begin(), row.end());
  rows.place().fail(
      fmt::format("this row ({}) could be column names or data; pass --first-row "
                  "names or --first-row data",
                  listed(cells)));
}

std::vector<Column> named_columns(std::span<const std::string> names, std::size_t width) {
  std::vector<Column> columns(std::max(width, names.size()));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string_view name = i < names.size() ? trimmed(names[i]) : "";
    if (i == 0 && name.starts_with("# ")) name = trimmed(name.substr(2));
    columns[i].has_own_name = !name.empty();
    columns[i].name = name.empty() ? fmt::format("column{}", i + 1) : std::string(name);
  }
  return columns;
}

// Fills in the names of the columns and where the data starts.
void read_header(LineReader& lines, Schema& schema, TableLayout& layout) {
  const InputOptions& options = schema.options;
  const auto shapes = first_shapes(lines, layout.dialect.delimiter, options);
  if (shapes.empty()) return;
  const std::span<const RowShape> table = without_titles(shapes);
  layout.lines_above_data = table.front().line - 1;
  lines.restart_sample();
  CsvRows rows(lines, layout.dialect, layout.lines_above_data);
  rows.next();

  std::vector<std::string> names = options.header;
  const auto titles = std::span(shapes).first(shapes.size() - table.size());
  const FirstRow first_row =
      options.first_row ? *options.first_row : judge_first_row(rows, table, schema);
  if (first_row == FirstRow::names) {
    layout.lines_above_data = lines.line();
    if (names.empty()) names.assign(rows.cells().begin(), rows.cells().end());
    if (options.header.empty()) names.resize(rows.filled());
  } else if (const auto title = std::ranges::find(titles, false, &RowShape::is_comment);
             title != titles.end()) {
    // Without a header below it, a narrow row may be a header or data that lacks cells.
    Place{.file = lines.place().file, .line = title->line}.fail(fmt::format(
        "the row has {}, but those below have {}; correct it, or pass --skip-lines {} if it is a "
        "title, or --delimiter if {} does not separate the cells",
        counted(title->filled, "cell"), table.front().filled, layout.lines_above_data,
        in_quotes({&layout.dialect.delimiter, 1})));
  }
  if (!titles.empty()) {
    schema.remarks.push_back(
        fmt::format("{}: the table starts at line {}", lines.place().file, table.front().line));
  }
  layout.columns = named_columns(names, names.empty() ? rows.filled() : 0);
}

}  // namespace

TableLayout find_table_layout(LineReader& lines, Schema& schema) {
  const InputOptions& options = schema.options;
  const char delimiter = options.delimiter ? *options.delimiter : find_delimiter(lines, options);
  TableLayout layout{{delimiter, !options.no_quotes}, options.skip_lines, {}};
  read_header(lines, schema, layout);
  lines.restart_sample();
  for (CsvRows rows(lines, layout.dialect, layout.lines_above_data); rows.next();) {
    const std::size_t width = std::min(rows.filled(), layout.columns.size());
    for (std::size_t i = 0; i < width; ++i) layout.columns[i].see(rows.cells()[i]);
  }
  return layout;
}

bool resembles_table(LineReader& lines) {
  return std::ranges::any_of(delimiters, [&](char delimiter) {
    const std::vector<RowShape> shapes = first_shapes(lines, delimiter, {});
    const Width width = commonest_width(shapes, &RowShape::cells);
    if (width.cells < 2 || width.rows < 2 || 3 * width.rows < 2 * shapes.size()) return false;
    const auto first = std::ranges::find(shapes, width.cells, &RowShape::cells);
    if (first->names_documents) return true;
    if (5 * width.rows < 4 * shapes.size()) return false;
    const auto with_values = std::ranges::count_if(shapes, &RowShape::values);
    if (2 * static_cast<std::size_t>(with_values) >= shapes.size()) return true;
    // Prose has a space after its commas, and a tab only to indent.
    lines.restart_sample();
    const std::string spaced{delimiter, ' '};
    std::string_view line;
    while (lines.line() < first->line) line = trimmed(lines.next().value_or(""));
    return line.find(delimiter) != std::string_view::npos &&
           (delimiter == '\t' || line.find(spaced) == std::string_view::npos);
  });
}

}  // namespace nearstone::cli
