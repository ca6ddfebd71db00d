// Reads CSV and TSV.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

class TableReader : public RecordReader {
 public:
  // A cell in quotes is held in its line, by libcsv, in its row and in its batch.
  TableReader(ByteSource& source, Schema& schema) : RecordReader(source, schema, 4) {
    TableLayout layout = find_table_layout(lines_, schema);
    columns_ = std::move(layout.columns);
    delimiter_ = layout.dialect.delimiter;
    lines_.end_sample();
    rows_ = std::make_unique<CsvRows>(lines_, layout.dialect, layout.lines_above_data);
  }

 private:
  std::optional<Record> next_record() override {
    if (!rows_->next()) return {};
    Record record{rows_->cells(), rows_->place()};
    if (rows_->filled() > columns_.size() || record.cells.size() < columns_.size()) {
      record.place.fail(fmt::format("the row has {}, but the table has {}",
                                    counted(rows_->filled(), "cell"),
                                    counted(columns_.size(), "column")));
    }
    if (roles_.values.empty()) assign_roles(record);
    if (roles_.id) {
      const Column& column = columns_[*roles_.id];
      record.id_written_as = column.id_type();
      if (record.cells[*roles_.id].empty() && !schema_.for_queries) {
        record.place.column = column.name;
        record.place.fail("the id is empty");
      }
    }
    return record;
  }

  void assign_roles(const Record& first) {
    // A row that runs past the sample has left the columns unseen.
    if (std::ranges::all_of(columns_, &Column::is_unseen)) {
      for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].see(first.cells[i]);
    }
    roles_ = schema_.choose_roles(columns_, RecordKind::table_row, {.file = first.place.file});
    if (number_style_.is_stated) return;
    int comma_lead = 0;
    for (const std::size_t column : roles_.values) comma_lead += columns_[column].comma_lead();
    // Spreadsheets write semicolons where the comma marks decimals, and there 6.000 is not 6.
    if (comma_lead > 0 || (comma_lead == 0 && delimiter_ == ';')) number_style_.decimal_mark = ',';
  }

  // A spreadsheet's row of totals reads like any other, but is no item.
  void inspect(const Record& record, std::span<const double> values) override {
    const auto nearly_equal = [](double value, double sum) {
      return std::abs(value - sum) <= 1e-3 * std::abs(sum) + 1e-9;
    };
    if (rows_summed_ >= 2 && std::ranges::equal(values, sums_, nearly_equal) &&
        std::ranges::any_of(record.cells, names_a_total)) {
      record.place.fail("this row holds the totals of those above it; remove it");
    }
    sums_.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) sums_[i] += values[i];
    ++rows_summed_;
  }

  char delimiter_;
  std::unique_ptr<CsvRows> rows_;
  std::vector<double> sums_;
  std::uint64_t rows_summed_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_table(ByteSource& source, Schema& schema) {
  return std::make_unique<TableReader>(source, schema);
}

}  // namespace nearstone::cli
