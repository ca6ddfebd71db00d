// Writes rows of results to standard output, with the same fields in every format.
#include "output/result_writer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>

#include "input/numbers.h"
#include "output/escape.h"
#include "output/streams.h"

namespace nearstone::cli {
namespace {

// fmt's default is the shortest form that reads back as the same value of the same type.
template <class Number>
void append_number(std::string& out, Number value) {
  std::array<char, 32> digits;
  out.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

// Readers take text to float64 and only then to float32. For ±7.038531e-26 that rounds to a
// neighbour, so the result is checked.
void append_float32(std::string& out, double value) {
  const std::size_t start = out.size();
  append_number(out, static_cast<float>(value));
  const double read_back = parse_number(std::string_view(out).substr(start)).value_or(value);
  if (static_cast<float>(read_back) == static_cast<float>(value)) return;
  out.resize(start);
  out += fmt::format("{:.8g}", value);
}

std::string_view take_cell(std::string_view& rows) {
  const std::string_view cell = rows.substr(0, rows.find_first_of("\t\n"));
  rows.remove_prefix(cell.size() + 1);
  return cell;
}

}  // namespace

ResultWriter::ResultWriter(OutputFormat format, const std::vector<std::string_view>& fields)
    : format_(format), widths_(fields.size()) {
  for (const std::string_view field : fields) {
    const bool is_first = prefixes_.empty();
    std::string& prefix = prefixes_.emplace_back();
    if (format == OutputFormat::jsonl) {
      prefix += is_first ? '{' : ',';
      append_json_string(prefix, field);
      prefix += ':';
    } else if (!is_first) {
      prefix += format == OutputFormat::csv ? ',' : '\t';
    }
  }
  if (format == OutputFormat::jsonl) return;
  for (const std::string_view field : fields) text(field);
}

ResultWriter& ResultWriter::integer(std::uint64_t value) {
  begin_field();
  append_number(held_, value);
  return end_field();
}

ResultWriter& ResultWriter::real(double value) {
  begin_field();
  append_number(held_, value == 0 ? 0.0 : value);  // Never -0.
  return end_field();
}

ResultWriter& ResultWriter::boolean(bool value) {
  begin_field();
  held_ += value ? "true" : "false";
  return end_field();
}

ResultWriter& ResultWriter::text(std::string_view value) {
  begin_field();
  switch (format_) {
    case OutputFormat::table: held_ += printable(value); break;
    case OutputFormat::csv: append_csv_cell(held_, value); break;
    case OutputFormat::jsonl: append_json_string(held_, value); break;
  }
  return end_field();
}

ResultWriter& ResultWriter::id(const Id& value) {
  return value.type() == IdType::string ? text(value.text()) : integer(value.number());
}

ResultWriter& ResultWriter::vector(std::span<const double> values, ValueType stored_type) {
  begin_field();
  held_ += format_ == OutputFormat::csv ? "\"[" : "[";
  for (const double& value : values) {
    if (&value != values.data()) held_ += ',';
    // The smaller types too, so that they read back the same whatever --type is given.
    if (stored_type == ValueType::float64) {
      append_number(held_, value);
    } else {
      append_float32(held_, value);
    }
  }
  held_ += format_ == OutputFormat::csv ? "]\"" : "]";
  return end_field();
}

void ResultWriter::flush() {
  if (format_ == OutputFormat::table) held_ = aligned();
  write_output(held_);
  held_.clear();
}

void ResultWriter::begin_field() { held_ += prefixes_[field_]; }

ResultWriter& ResultWriter::end_field() {
  if (++field_ < prefixes_.size()) return *this;
  field_ = 0;
  held_ += format_ == OutputFormat::jsonl ? "}\n" : "\n";
  if (held_.size() >= write_bytes) flush();
  return *this;
}

std::string ResultWriter::aligned() {
  for (std::string_view rest = held_; !rest.empty();) {
    for (std::size_t& width : widths_) width = std::max(width, display_width(take_cell(rest)));
  }
  std::string table;
  for (std::string_view rest = held_; !rest.empty();) {
    for (const std::size_t width : std::span(widths_).first(widths_.size() - 1)) {
      const std::string_view cell = take_cell(rest);
      table.append(cell).append(width - display_width(cell) + 2, ' ');
    }
    table.append(take_cell(rest)) += '\n';
  }
  return table;
}

}  // namespace nearstone::cli
