// Writes rows of results to standard output, with the same fields in every format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nearstone/values.h"

namespace nearstone::cli {

enum class OutputFormat : std::uint8_t { table, csv, jsonl };

// Takes one call for each field, row after row. Output is held until flush(), or until there is
// enough to be worth a write.
class ResultWriter {
 public:
  ResultWriter(OutputFormat format, const std::vector<std::string_view>& fields);

  ResultWriter& integer(std::uint64_t value);
  ResultWriter& real(double value);
  ResultWriter& boolean(bool value);
  ResultWriter& text(std::string_view value);
  ResultWriter& id(const Id& value);
  ResultWriter& vector(std::span<const double> values, ValueType stored_type);

  void flush();

 private:
  void begin_field();
  ResultWriter& end_field();
  [[nodiscard]] std::string aligned();

  OutputFormat format_;
  std::vector<std::string> prefixes_;  // What goes before each field.
  std::vector<std::size_t> widths_;    // Of a table's columns so far.
  std::size_t field_ = 0;
  // A table's cells wait here separated by tabs, which printable text does not contain.
  std::string held_;
};

}  // namespace nearstone::cli
