// Reads CSV and TSV.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/attribute_fields.h"
#include "input/csv_rows.h"
#include "input/record_reader.h"
#include "input/table_layout.h"
#include "words.h"

namespace nearstone::cli {
namespace {

bool names_a_total(std::string_view cell) {
  const std::string word = folded(cell);
  return word.find("total") != std::string::npos || word.starts_with("sum");
}

bool starts_with_total(std::span<const std::string_view> cells) {
  constexpr std::string_view longest = "grand total:";
  const auto first = std::ranges::find(cells, false, &std::string_view::empty);
  if (first == cells.end() || first->size() > longest.size()) return false;
  std::string word = formats::in_lower_case(*first);
  if (word.ends_with(':')) word.pop_back();
  return word == "total" || word == "totals" || word == "grand total" || word == "sum";
}

class ColumnSums {
 public:
  // Returns whether the row repeats the sums of those before it.
  bool add(std::span<const double> row) {
    bool repeats = rows_++ >= 2 && sums_.size() == row.size();
    if (!repeats) sums_.resize(row.size());
    // Without branches, since the leader does this alone for the rows of all threads.
    for (std::size_t i = 0; i < row.size(); ++i) {
      repeats &= std::abs(row[i] - sums_[i]) <= 1e-3 * std::abs(sums_[i]) + 1e-9;
      sums_[i] += row[i];
    }
    return repeats;
  }

 private:
  std::vector<double> sums_;
  std::uint64_t rows_ = 0;
};

class TableReader : public RecordReader {
 public:
  // A cell in quotes is held in its line, by libcsv, in its row and in its batch.
  TableReader(ByteSource& source, Schema& schema, Purpose purpose)
      : RecordReader(source, schema, purpose, 4), sums_(std::in_place) {
    TableLayout layout = find_table_layout(lines_, schema);
    plan_->columns = std::move(layout.columns);
    dialect_ = layout.dialect;
    lines_.end_sample();
    if (purpose == Purpose::attributes && !plan_->columns.empty()) {
      assign_table_roles();
      // Only its place ties such a row to its value, so it counts even if all of it is null.
      if (!plan_->roles.id) dialect_.width_of_empty_rows = plan_->columns.size();
    }
    rows_.emplace(lines_, dialect_, layout.lines_above_data);
  }

  explicit TableReader(const TableReader& leader, HelperOf of)
      : RecordReader(of),
        dialect_(leader.dialect_),
        has_roles_(true),
        id_written_as_(leader.id_written_as_) {}

  [[nodiscard]] std::unique_ptr<RecordReader> make_helper() const override {
    return std::make_unique<TableReader>(*this, HelperOf{*this});
  }

  void start_over(std::string_view text) override {
    RecordReader::start_over(text);
    rows_.emplace(lines_, dialect_, 0);
  }

  [[nodiscard]] bool is_cut_off(std::string_view text) const override {
    const std::size_t first = dialect_.has_quotes ? text.find('"') : std::string_view::npos;
    return first != std::string_view::npos && std::ranges::count(text.substr(first), '"') % 2 == 1;
  }

  bool adopt(const Batch& rows) override {
    if (!sums_) return false;
    ColumnSums sums = *sums_;
    const std::size_t width = rows.numbers.size() / rows.rows();
    for (std::size_t at = 0; at < rows.numbers.size(); at += width) {
      if (sums.add({&rows.numbers[at], width})) return false;
    }
    sums_ = std::move(sums);
    return true;
  }

 private:
  bool next_record() override {
    if (!rows_ || !rows_->next()) {
      if (std::exchange(starts_with_total_, false)) remark_on_total();
      return false;
    }
    record_.place.line = rows_->line();
    const auto cells = record_.cells = rows_->cells();
    const std::size_t width = plan_->columns.size();
    if (rows_->filled() > width || cells.size() < width) {
      record_.place.fail(fmt::format("the row has {}, but the table has {}",
                                     counted(rows_->filled(), "cell"), counted(width, "column")));
    }
    if (!has_roles_) assign_table_roles();
    const Roles& roles = plan_->roles;
    if (roles.id && cells[*roles.id].empty() && !schema_.for_queries) {
      place_of(*roles.id).fail("the id is empty");
    }
    if (sums_ && is_document(roles.type)) starts_with_total_ = starts_with_total(cells);
    record_.id_written_as = id_written_as_;
    record_.attributes.resize(roles.attributes.size());
    for (std::size_t i = 0; i < roles.attributes.size(); ++i) {
      record_.attributes[i] = {i, cells[roles.attributes[i].column]};
    }
    return true;
  }

  void assign_table_roles() {
    std::vector<Column>& columns = plan_->columns;
    // A row that runs past the sample has left the columns unseen.
    if (!record_.cells.empty() && std::ranges::all_of(columns, &Column::is_unseen)) {
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i].see(record_.cells[i]);
    }
    const Place file{.file = lines_.place().file};
    assign_roles(RecordKind::table_row, file);
    has_roles_ = true;
    const Roles& roles = plan_->roles;
    for (const auto& attribute : roles.attributes) {
      add_attribute(columns[attribute.column].name, attribute, file);
    }
    if (roles.id) id_written_as_ = columns[*roles.id].id_type();
    if (plan_->number_style.is_stated) return;
    int comma_lead = 0;
    for (const std::size_t column : roles.values) comma_lead += columns[column].comma_lead();
    plan_->decimal_mark_is_shown = comma_lead != 0;
    // Spreadsheets write semicolons where the comma marks decimals, and there 6.000 is not 6.
    if (comma_lead > 0 || (comma_lead == 0 && dialect_.delimiter == ';')) {
      plan_->number_style.decimal_mark = ',';
    }
  }

  // A spreadsheet's row of totals reads like any other, but is no item.
  void inspect(std::span<const double> values) override {
    if (sums_ && sums_->add(values) && std::ranges::any_of(record_.cells, names_a_total)) {
      record_.place.fail("this row holds the totals of those above it; remove it");
    }
  }

  // Texts and sets have no sums that would prove it.
  void remark_on_total() {
    schema_.remark(
        fmt::format("{}, line {}: this looks like a row of totals, but is taken as an item",
                    record_.place.file, record_.place.line.value_or(0)));
  }

  Dialect dialect_;
  std::optional<CsvRows> rows_;
  bool has_roles_ = false;
  bool starts_with_total_ = false;  // The last row.
  IdType id_written_as_ = IdType::uint64;
  std::optional<ColumnSums> sums_;  // Only the leader has them.
};

}  // namespace

std::unique_ptr<RecordReader> read_table(ByteSource& source, Schema& schema, Purpose purpose) {
  return std::make_unique<TableReader>(source, schema, purpose);
}

}  // namespace nearstone::cli
