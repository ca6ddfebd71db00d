// Reads a file of ids: one on each line, or the field `id` of JSON Lines or of a table.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/byte_source.h"
#include "input/csv_rows.h"
#include "input/json_object.h"
#include "input/line_reader.h"
#include "input/schema.h"

namespace nearstone::cli {

class IdFile {
 public:
  // Beside rows, the options and the mapping describe the files of those, and this one is no table.
  enum class Use : std::uint8_t { beside_rows, alone };

  IdFile(const std::string& path, Schema& schema, Use use = Use::beside_rows);

  // Empty at the end.
  std::optional<Id> next();
  // Of the id last returned.
  [[nodiscard]] Place place() const { return rows_ ? rows_->place() : lines_.place(); }
  [[nodiscard]] bool is_table() const { return rows_.has_value(); }

 private:
  struct Table {
    Dialect dialect;
    std::uint64_t lines_above_data = 0;
    std::size_t column = 0;
    std::size_t width = 1;
  };

  [[nodiscard]] std::optional<std::size_t> find_id(std::span<const std::string_view> names) const;
  std::optional<Table> find_header(bool is_stated);
  Table one_bare_column();
  void refuse_aligned_table();
  std::optional<Id> next_cell(CsvRows& rows);
  Id id_of_object(std::string_view line);

  Schema& schema_;
  ByteSource source_;
  LineReader lines_;
  std::vector<std::string> names_{"id"};  // That the field may have, the likeliest first.
  JsonObjectParser parser_;
  bool is_json_ = false;
  Table table_;
  std::optional<CsvRows> rows_;
  IdType written_as_ = IdType::uint64;
};

}  // namespace nearstone::cli
