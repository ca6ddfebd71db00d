// Writes the formats that hold only values.
#include "formats/value_writer.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace nearstone::formats {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Number>
void append_bytes(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// For a value that came from a float16. Scaled so, a float32 has the same exponent and fraction,
// for subnormal numbers too.
std::uint16_t float16_bits(double value) {
  const auto scaled = std::bit_cast<std::uint32_t>(static_cast<float>(value * 0x1p-112));
  return static_cast<std::uint16_t>(((scaled >> 16) & 0x8000) | ((scaled >> 13) & 0x7FFF));
}

// Calls take(number) for each group of so many bits. The last is filled up with zeros.
template <class Take>
void for_each_group(std::span<const double> bits, std::size_t size, const Take& take) {
  for (std::size_t start = 0; start < bits.size(); start += size) {
    unsigned group = 0;
    for (std::size_t i = start; i < start + size; ++i) {
      group = 2 * group + (i < bits.size() && bits[i] != 0 ? 1 : 0);
    }
    take(group);
  }
}

std::string_view npy_type(ValueType type) {
  switch (type) {
    case ValueType::float64: return "<f8";
    case ValueType::float32: return "<f4";
    case ValueType::float16: return "<f2";
    case ValueType::uint8: return "|u1";
    case ValueType::int8: return "|i1";
    default: return "|b1";
  }
}

}  // namespace

bool fits_on_a_line(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  return !text.starts_with(byte_order_mark) && text.find('\n') == std::string_view::npos &&
         text.find('\r') == std::string_view::npos && text.find('\0') == std::string_view::npos;
}

void require_fit(const FileFormat& format, ValueType type) {
  const bool has_lines = format.container == Container::lines;
  const bool fits =
      has_lines ? type == ValueType::text || type == ValueType::bits : !is_document(type);
  if (fits || format.rows) return;
  throw Error(
      Errc::invalid_argument,
      fmt::format("the format {} holds only {}, but the index stores {}; export it as jsonl",
                  format.name, has_lines ? "texts and bits" : "vectors", name_of(type)));
}

ValueWriter::ValueWriter(const FileFormat& format, const Info& info, std::uint64_t rows, bool round,
                         Write write)
    : format_(format),
      stored_(info.type),
      element_(format.element.value_or(info.type)),
      length_(element_ == ValueType::uint8 && stored_ == ValueType::bits
                  ? size_of(stored_, info.dimensions)
                  : info.dimensions),
      round_(round),
      write_(std::move(write)) {
  static_assert(max_items <= std::numeric_limits<std::uint32_t>::max());
  if (format.container == Container::npy) append_npy_header(rows);
  if (format.container == Container::bin) {
    append_bytes(held_, static_cast<std::uint32_t>(rows));
    append_bytes(held_, length_);
  }
}

std::string_view ValueWriter::encode(const Item& item) {
  row_.clear();
  if (format_.container == Container::vecs) append_bytes(row_, length_);
  if (format_.container == Container::lines) {
    append_line(item);
  } else {
    append_elements(item);
  }
  return row_;
}

void ValueWriter::add(std::string_view row) {
  held_ += row;
  if (held_.size() >= write_bytes) flush();
}

void ValueWriter::flush() {
  write_(held_);
  held_.clear();
}

void ValueWriter::append_npy_header(std::uint64_t rows) {
  constexpr std::string_view start("\x93NUMPY\x01\x00", 8);
  // With the 10 bytes before it, a multiple of 64, as NumPy aligns its data.
  constexpr std::uint16_t header_bytes = 118;
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                  npy_type(element_), rows, length_);
  held_ += start;
  append_bytes(held_, header_bytes);
  held_ += fmt::format("{:<{}}\n", header, header_bytes - 1);
}

void ValueWriter::append_line(const Item& item) {
  if (!fits_on_a_line(item.text)) {
    throw Error(Errc::invalid_value,
                fmt::format("the text of the item '{}' has a line break, a NUL or a byte-order "
                            "mark, which a line cannot hold; export it as jsonl",
                            item.id.to_string()));
  }
  for_each_group(item.vector, 4, [&](unsigned digit) { row_ += "0123456789abcdef"[digit]; });
  row_.append(item.text) += '\n';
}

void ValueWriter::append_elements(const Item& item) {
  if (stored_ == ValueType::bits && element_ == ValueType::uint8) {
    for_each_group(item.vector, 8, [&](unsigned byte) { row_ += static_cast<char>(byte); });
    return;
  }
  switch (element_) {
    case ValueType::float16:
      for (const double value : item.vector) append_bytes(row_, float16_bits(value));
      break;
    case ValueType::float64: append_as<double>(item); break;
    case ValueType::float32: append_as<float>(item); break;
    case ValueType::int8: append_as<std::int8_t>(item); break;
    default: append_as<std::uint8_t>(item);
  }
}

template <class Number>
void ValueWriter::append_as(const Item& item) {
  using Limits = std::numeric_limits<Number>;
  const bool may_round = round_ && !Limits::is_integer;
  row_.resize(row_.size() + length_ * sizeof(Number));
  char* out = row_.data() + row_.size() - length_ * sizeof(Number);
  for (const double value : item.vector) {
    const bool is_in_range = value >= Limits::lowest() && value <= Limits::max();
    const auto number = static_cast<Number>(is_in_range ? value : 0);
    if (!is_in_range || (number != value && !may_round)) {
      throw Error(
          Errc::invalid_value,
          fmt::format("the item '{}' has the value {}, which the {} of {} cannot hold; export it "
                      "as npy{}",
                      item.id.to_string(), value, name_of(element_), format_.name,
                      is_in_range && !Limits::is_integer ? ", or allow round (--round)" : ""));
    }
    std::memcpy(out, &number, sizeof number);
    out += sizeof number;
  }
}

}  // namespace nearstone::formats
