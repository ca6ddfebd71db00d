// Writes rows of results to standard output, with the same fields in every format.
#include "output/result_writer.h"

#include <algorithm>
#include <cmath>

#include "formats/escape.h"
#include "formats/item_json.h"
#include "output/streams.h"

namespace nearstone::cli {
namespace {

std::string_view take_cell(std::string_view& rows) {
  const std::string_view cell = rows.substr(0, rows.find_first_of("\t\n"));
  rows.remove_prefix(cell.size() + 1);
  return cell;
}

}  // namespace

ResultWriter::ResultWriter(OutputFormat format, const Fields& fields)
    : format_(format), widths_(fields.size()) {
  for (const std::string_view field : fields) {
    const bool is_first = prefixes_.empty();
    std::string& prefix = prefixes_.emplace_back();
    if (format == OutputFormat::jsonl) {
      prefix += is_first ? '{' : ',';
      formats::append_json_string(prefix, field);
      prefix += ':';
    } else if (!is_first) {
      prefix += format == OutputFormat::csv ? ',' : '\t';
    }
  }
  if (format == OutputFormat::jsonl) return;
  for (const std::string_view field : fields) text(field);
}

// A search prints little but numbers, so they are written in place.
template <class Number>
ResultWriter& ResultWriter::number(Number value) {
  const std::string& prefix = prefixes_[field_];
  held_.reserve(held_.size() + prefix.size() + formats::longest_number);
  char* start = std::ranges::copy(prefix, held_.end()).out;
  held_.resize(formats::write_number(start, value) - held_.data());
  return end_field();
}

ResultWriter& ResultWriter::integer(std::uint64_t value) { return number(value); }

ResultWriter& ResultWriter::real(double value) {
  // JSON has no word for infinity, but its readers round these to it.
  if (std::isinf(value) && format_ == OutputFormat::jsonl)
    return literal(value > 0 ? "1e999" : "-1e999");
  return number(value == 0 ? 0.0 : value);  // Never -0.
}

ResultWriter& ResultWriter::boolean(bool value) { return literal(value ? "true" : "false"); }

ResultWriter& ResultWriter::text(std::string_view value) {
  cell_.clear();
  switch (format_) {
    case OutputFormat::table: cell_ = formats::printable(value); break;
    case OutputFormat::csv: formats::append_csv_cell(cell_, value); break;
    case OutputFormat::jsonl: formats::append_json_string(cell_, value); break;
  }
  return literal(cell_);
}

ResultWriter& ResultWriter::id(const Id& value) {
  return value.type() == IdType::string ? text(value.text()) : integer(value.number());
}

ResultWriter& ResultWriter::id(const Results& results, std::size_t hit) {
  return results.texts.empty() ? integer(results.numbers[hit]) : text(results.texts[hit]);
}

ResultWriter& ResultWriter::vector(std::span<const double> values, ValueType stored_type) {
  const std::size_t quotes = format_ == OutputFormat::csv ? 1 : 0;
  formats::append_vector(cell_.assign(quotes, '"'), values, stored_type);
  return literal(cell_.append(quotes, '"'));
}

ResultWriter& ResultWriter::value(const Item& item, ValueType stored_type) {
  if (!is_document(stored_type)) return vector(item.vector, stored_type);
  if (stored_type == ValueType::text) return text(item.text);
  std::string json;
  formats::append_value(json, item, stored_type);
  return format_ == OutputFormat::csv ? text(json) : literal(json);
}

void ResultWriter::flush() {
  const std::string_view rows(held_.data(), held_.size());
  if (format_ == OutputFormat::table) {
    write_output(aligned(rows));
  } else {
    write_output(rows);
  }
  held_.clear();
}

ResultWriter& ResultWriter::literal(std::string_view value) {
  held_.append(prefixes_[field_]);
  held_.append(value);
  return end_field();
}

ResultWriter& ResultWriter::end_field() {
  if (++field_ < prefixes_.size()) return *this;
  field_ = 0;
  if (format_ == OutputFormat::jsonl) held_.push_back('}');
  held_.push_back('\n');
  if (held_.size() >= write_bytes) flush();
  return *this;
}

std::string ResultWriter::aligned(std::string_view rows) {
  for (std::string_view rest = rows; !rest.empty();) {
    for (std::size_t& width : widths_)
      width = std::max(width, formats::display_width(take_cell(rest)));
  }
  std::string table;
  for (std::string_view rest = rows; !rest.empty();) {
    for (const std::size_t width : std::span(widths_).first(widths_.size() - 1)) {
      const std::string_view cell = take_cell(rest);
      table.append(cell).append(width - formats::display_width(cell) + 2, ' ');
    }
    table.append(take_cell(rest)) += '\n';
  }
  return table;
}

}  // namespace nearstone::cli
