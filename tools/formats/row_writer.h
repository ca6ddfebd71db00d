// Writes rows as text, with the same fields in every format.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nearstone/results.h"

namespace nearstone::formats {

enum class RowFormat : std::uint8_t { table, csv, tsv, jsonl };

using Fields = std::vector<std::string>;
using Write = std::function<void(std::string_view bytes)>;

// Output is gathered into pieces of about this size.
inline constexpr std::size_t write_bytes = 64 << 10;

// Takes one call for each field, row after row. Output is held until flush(), or until there is
// enough to be worth a write.
class RowWriter {
 public:
  RowWriter(RowFormat format, const Fields& fields, Write write);

  RowWriter& integer(std::uint64_t value);
  RowWriter& real(double value);
  RowWriter& boolean(bool value);
  RowWriter& text(std::string_view value);
  // As it is in JSON Lines and in a table, so it must be printable.
  RowWriter& json(std::string_view value);
  RowWriter& id(const Id& value);
  RowWriter& id(const Results& results, std::size_t hit);
  RowWriter& vector(std::span<const double> values, ValueType stored_type);
  // A vector, a text, or a set as JSON.
  RowWriter& value(const Item& item, ValueType stored_type);
  // A real always has a point or an exponent. Null is an empty cell.
  RowWriter& attribute(const Value& value);
  RowWriter& attributes(std::span<const Value> values);
  // An empty cell, or in JSON Lines no field at all. Not for the first field.
  RowWriter& skip();

  // Only between rows.
  void flush();

  // The cells of CSV or TSV that do not hold their text as it was.
  [[nodiscard]] std::uint64_t altered_texts() const { return altered_texts_; }

 private:
  template <class Number>
  RowWriter& number(Number value);
  RowWriter& marked_real(double value);
  RowWriter& literal(std::string_view value);
  RowWriter& end_field();
  void write_aligned(std::string_view rows);
  [[nodiscard]] bool is_delimited() const {
    return format_ == RowFormat::csv || format_ == RowFormat::tsv;
  }

  RowFormat format_;
  Write write_;
  std::vector<std::string> prefixes_;  // What goes before each field.
  std::vector<std::size_t> widths_;    // Of a table's columns so far.
  std::size_t field_ = 0;
  // A table's cells wait here separated by tabs, which printable text does not contain.
  fmt::memory_buffer held_;
  std::string cell_;  // These two are kept for their capacity.
  std::string json_;
  std::uint64_t altered_texts_ = 0;
};

}  // namespace nearstone::formats
