// Turns records of text cells, from a table or from JSON Lines, into batches.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "input/column.h"
#include "input/csv_rows.h"
#include "input/formatted_number.h"
#include "input/line_reader.h"
#include "input/reader.h"
#include "input/token_parser.h"

namespace nearstone::cli {

class RecordReader : public Reader {
 public:
  void read(Batch& batch) final;

 protected:
  struct Record {
    std::span<const std::string_view> cells;  // One for each of columns_.
    Place place;
    IdType id_written_as = IdType::uint64;
    std::optional<bool> value_is_string{};  // Of the first value. Only JSON tells.
  };

  // `copies` is how many times the format holds a line in memory.
  RecordReader(ByteSource& source, Schema& schema, std::size_t copies);

  // Empty at the end. The first call that finds a record sets columns_ and roles_.
  virtual std::optional<Record> next_record() = 0;
  // Lets a format refuse a record once its numbers are known.
  virtual void inspect(const Record& /*record*/, std::span<const double> /*values*/) {}

  Schema& schema_;
  LineReader lines_;
  std::vector<Column> columns_;
  Roles roles_;
  NumberStyle number_style_;

 private:
  [[nodiscard]] Place place_of(const Record& record, std::size_t column) const;
  void settle_type(const Record& first);
  std::string_view document_of(const Record& record, const Place& place);
  void append_vector(const Record& record, Batch& batch);

  std::optional<ValueType> type_;  // Of the batches. The first record tells hex from lists.
  std::optional<TokenParser> tokens_;
};

}  // namespace nearstone::cli
