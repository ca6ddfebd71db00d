// Turns records of text cells, from a table or from JSON Lines, into batches.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "input/formatted_number.h"
#include "input/line_reader.h"
#include "input/reader.h"
#include "input/roles.h"

namespace nearstone::cli {

class RecordReader : public Reader {
 public:
  void read(Batch& batch) final;

 protected:
  struct Record {
    std::span<const std::string_view> cells;  // One for each of columns_.
    Place place;
    IdType id_written_as = IdType::uint64;
  };

  RecordReader(ByteSource& source, Schema& schema)
      : schema_(schema),
        lines_(source, schema.options.encoding),
        number_style_{schema.options.decimal_mark.value_or('.'),
                      schema.options.decimal_mark.has_value()} {}

  // Empty at the end. The first call that finds a record sets columns_ and roles_.
  virtual std::optional<Record> next_record() = 0;
  // Lets a format refuse a record once its values are known.
  virtual void inspect(const Record& /*record*/, std::span<const double> /*values*/) {}

  Schema& schema_;
  LineReader lines_;
  std::vector<Column> columns_;
  Roles roles_;
  NumberStyle number_style_;

 private:
  void append_values(const Record& record, std::vector<double>& values);
};

}  // namespace nearstone::cli
