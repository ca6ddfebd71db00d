// Writes rows of results to standard output, with the same fields in every format.
#include "output/result_writer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <variant>

#include "input/numbers.h"
#include "output/escape.h"
#include "output/streams.h"

namespace nearstone::cli {
namespace {

constexpr std::size_t longest_number = 32;

// fmt's default is the shortest form that reads back as the same value of the same type.
template <class Number>
char* write_number(char* out, Number value) {
  return fmt::format_to(out, FMT_COMPILE("{}"), value);
}

template <class Number>
void append_number(std::string& out, Number value) {
  std::array<char, longest_number> digits;
  out.append(digits.data(), write_number(digits.data(), value));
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

void append_token(std::string& out, const Token& token) {
  if (const auto* number = std::get_if<std::int64_t>(&token)) append_number(out, *number);
  if (const auto* word = std::get_if<std::string>(&token)) append_json_string(out, *word);
}

// The keys of an object are strings, and most of its readers keep only one of each.
bool can_be_keys(std::span<const Token> tokens) {
  std::vector<std::string_view> keys;
  for (const Token& token : tokens) {
    const auto* word = std::get_if<std::string>(&token);
    if (word == nullptr) return false;
    keys.emplace_back(*word);
  }
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) == keys.end();
}

// ["a",7], {"a":2} or [["a",2],[7,0.5]].
std::string json_of_tokens(const Item& item, bool is_weighted) {
  const bool as_object = is_weighted && can_be_keys(item.set);
  const bool as_pairs = is_weighted && !as_object;
  std::string json = as_object ? "{" : "[";
  for (std::size_t i = 0; i < item.set.size(); ++i) {
    if (i > 0) json += ',';
    if (as_pairs) json += '[';
    append_token(json, item.set[i]);
    if (is_weighted) append_number(json += as_object ? ':' : ',', item.weights[i]);
    if (as_pairs) json += ']';
  }
  return json += as_object ? '}' : ']';
}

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
      append_json_string(prefix, field);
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
  held_.reserve(held_.size() + prefix.size() + longest_number);
  held_.resize(write_number(std::ranges::copy(prefix, held_.end()).out, value) - held_.data());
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
    case OutputFormat::table: cell_ = printable(value); break;
    case OutputFormat::csv: append_csv_cell(cell_, value); break;
    case OutputFormat::jsonl: append_json_string(cell_, value); break;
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
  cell_ = format_ == OutputFormat::csv ? "\"[" : "[";
  for (const double& value : values) {
    if (&value != values.data()) cell_ += ',';
    // The smaller types too, so that they read back the same whatever --type is given.
    if (stored_type == ValueType::float64) {
      append_number(cell_, value);
    } else {
      append_float32(cell_, value);
    }
  }
  cell_ += format_ == OutputFormat::csv ? "]\"" : "]";
  return literal(cell_);
}

ResultWriter& ResultWriter::value(const Item& item, ValueType stored_type) {
  if (!is_document(stored_type)) return vector(item.vector, stored_type);
  if (stored_type == ValueType::text) return text(item.text);
  const std::string json = json_of_tokens(item, stored_type == ValueType::weights);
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
    for (std::size_t& width : widths_) width = std::max(width, display_width(take_cell(rest)));
  }
  std::string table;
  for (std::string_view rest = rows; !rest.empty();) {
    for (const std::size_t width : std::span(widths_).first(widths_.size() - 1)) {
      const std::string_view cell = take_cell(rest);
      table.append(cell).append(width - display_width(cell) + 2, ' ');
    }
    table.append(take_cell(rest)) += '\n';
  }
  return table;
}

}  // namespace nearstone::cli
