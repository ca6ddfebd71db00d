// Writes rows as text, with the same fields in every format.
#include "formats/row_writer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "formats/escape.h"
#include "formats/item_json.h"

namespace nearstone::formats {
namespace {

// A longer cell pushes the rest of its own row aside, and does not pad all the other rows.
constexpr std::size_t widest_column = 80;

std::string_view take_cell(std::string_view& rows, bool is_last) {
  const std::string_view cell = rows.substr(0, rows.find(is_last ? '\n' : '\t'));
  rows.remove_prefix(cell.size() + 1);
  return cell;
}

}  // namespace

RowWriter::RowWriter(RowFormat format, const Fields& fields, Write write)
    : format_(format), write_(std::move(write)), widths_(fields.size() - 1) {
  for (const std::string& field : fields) {
    const bool is_first = prefixes_.empty();
    std::string& prefix = prefixes_.emplace_back();
    if (format == RowFormat::jsonl) {
      prefix += is_first ? '{' : ',';
      append_json_string(prefix, field);
      prefix += ':';
    } else if (!is_first) {
      prefix += format == RowFormat::csv ? ',' : '\t';
    }
  }
  if (format == RowFormat::jsonl) return;
  for (const std::string& field : fields) text(field);
}

// A search prints little but numbers, so they are written in place.
template <class Number>
RowWriter& RowWriter::number(Number value) {
  const std::string& prefix = prefixes_[field_];
  held_.reserve(held_.size() + prefix.size() + longest_number);
  char* start = std::ranges::copy(prefix, held_.end()).out;
  held_.resize(write_number(start, value) - held_.data());
  return end_field();
}

RowWriter& RowWriter::integer(std::uint64_t value) { return number(value); }

RowWriter& RowWriter::real(double value) {
  // JSON has no word for infinity, but its readers round these to it.
  if (std::isinf(value) && format_ == RowFormat::jsonl) {
    return literal(value > 0 ? "1e999" : "-1e999");
  }
  return number(value == 0 ? 0.0 : value);  // Never -0.
}

RowWriter& RowWriter::boolean(bool value) { return literal(value ? "true" : "false"); }

RowWriter& RowWriter::text(std::string_view value) {
  cell_.clear();
  if (format_ == RowFormat::jsonl) {
    append_json_string(cell_, value);
  } else if (format_ == RowFormat::table) {
    cell_ = printable(value);
  } else if (append_csv_cell(cell_, value)) {
    ++altered_texts_;
  }
  return literal(cell_);
}

RowWriter& RowWriter::json(std::string_view value) {
  return is_delimited() ? text(value) : literal(value);
}

RowWriter& RowWriter::id(const Id& value) {
  return value.type() == IdType::string ? text(value.text()) : integer(value.number());
}

RowWriter& RowWriter::id(const Results& results, std::size_t hit) {
  return results.texts.empty() ? integer(results.numbers[hit]) : text(results.texts[hit]);
}

RowWriter& RowWriter::vector(std::span<const double> values, ValueType stored_type) {
  const std::size_t quotes = is_delimited() ? 1 : 0;
  append_vector(cell_.assign(quotes, '"'), values, stored_type);
  return literal(cell_.append(quotes, '"'));
}

RowWriter& RowWriter::value(const Item& item, ValueType stored_type) {
  if (!is_document(stored_type)) return vector(item.vector, stored_type);
  if (stored_type == ValueType::text) return text(item.text);
  json_.clear();
  append_value(json_, item, stored_type);
  return json(json_);
}

RowWriter& RowWriter::attribute(const Value& value) {
  switch (type_of(value)) {
    case AttributeType::null: break;
    case AttributeType::integer: return number(std::get<std::int64_t>(value));
    case AttributeType::real: return marked_real(std::get<double>(value));
    case AttributeType::boolean: return boolean(std::get<bool>(value));
    case AttributeType::timestamp: return text(to_string(std::get<Timestamp>(value)));
    case AttributeType::string: return text(std::get<std::string>(value));
    case AttributeType::list:
      json_.clear();
      append_list(json_, std::get<std::vector<std::string>>(value));
      return json(json_);
  }
  return literal(format_ == RowFormat::jsonl ? "null" : "");
}

RowWriter& RowWriter::attributes(std::span<const Value> values) {
  for (const Value& value : values) attribute(value);
  return *this;
}

RowWriter& RowWriter::skip() { return format_ == RowFormat::jsonl ? end_field() : literal(""); }

void RowWriter::flush() {
  const std::string_view rows(held_.data(), held_.size());
  if (format_ == RowFormat::table) {
    write_aligned(rows);
  } else {
    write_(rows);
  }
  held_.clear();
}

RowWriter& RowWriter::marked_real(double value) {
  std::array<char, longest_number> digits;
  char* end = write_number(digits.data(), value);
  if (std::none_of(digits.data(), end, [](char c) { return c == '.' || c == 'e'; })) {
    end = std::copy_n(".0", 2, end);
  }
  return literal({digits.data(), end});
}

RowWriter& RowWriter::literal(std::string_view value) {
  held_.append(prefixes_[field_]);
  held_.append(value);
  return end_field();
}

RowWriter& RowWriter::end_field() {
  if (++field_ < prefixes_.size()) return *this;
  field_ = 0;
  if (format_ == RowFormat::jsonl) held_.push_back('}');
  held_.push_back('\n');
  if (held_.size() >= write_bytes) flush();
  return *this;
}

void RowWriter::write_aligned(std::string_view rows) {
  for (std::string_view rest = rows; !rest.empty(); take_cell(rest, true)) {
    for (std::size_t& width : widths_) {
      const std::size_t needed = display_width(take_cell(rest, false));
      if (needed <= widest_column) width = std::max(width, needed);
    }
  }
  std::string table;
  for (std::string_view rest = rows; !rest.empty();) {
    for (const std::size_t width : widths_) {
      const std::string_view cell = take_cell(rest, false);
      table.append(cell).append(width - std::min(width, display_width(cell)) + 2, ' ');
    }
    table.append(take_cell(rest, true)) += '\n';
  }
  write_(table);
}

}  // namespace nearstone::formats
