// Writes rows of results to standard output, with the same fields in every format.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nearstone/results.h"

namespace nearstone::cli {

enum class OutputFormat : std::uint8_t { table, csv, jsonl };

using Fields = std::vector<std::string_view>;

// Takes one call for each field, row after row. Output is held until flush(), or until there is
// enough to be worth a write.
class ResultWriter {
 public:
  ResultWriter(OutputFormat format, const Fields& fields);

  ResultWriter& integer(std::uint64_t value);
  ResultWriter& real(double value);
  ResultWriter& boolean(bool value);
  ResultWriter& text(std::string_view value);
  ResultWriter& id(const Id& value);
  ResultWriter& id(const Results& results, std::size_t hit);
  ResultWriter& vector(std::span<const double> values, ValueType stored_type);
  // A vector, a text, or a set as JSON.
  ResultWriter& value(const Item& item, ValueType stored_type);

  void flush();

 private:
  template <class Number>
  ResultWriter& number(Number value);
  ResultWriter& literal(std::string_view value);
  ResultWriter& end_field();
  [[nodiscard]] std::string aligned(std::string_view rows);

  OutputFormat format_;
  std::vector<std::string> prefixes_;  // What goes before each field.
  std::vector<std::size_t> widths_;    // Of a table's columns so far.
  std::size_t field_ = 0;
  // A table's cells wait here separated by tabs, which printable text does not contain.
  fmt::memory_buffer held_;
  std::string cell_;  // Kept for its capacity.
};

}  // namespace nearstone::cli
