// Reads the cells of an Arrow array where they lie.
#include "arrow_column.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include "nearstone/error.h"

namespace nearstone::python {
namespace {

using Kind = ArrowColumn::Kind;

struct Format {
  std::string_view text;  // One that ends in a colon goes on with a time zone.
  Kind kind;
  std::size_t width = 0;
  std::int64_t scale = 0;
};

constexpr auto formats = std::to_array<Format>({
    {"n", Kind::nulls},
    {"b", Kind::boolean},
    {"c", Kind::integer, 1},
    {"s", Kind::integer, 2},
    {"i", Kind::integer, 4},
    {"l", Kind::integer, 8},
    {"C", Kind::natural, 1},
    {"S", Kind::natural, 2},
    {"I", Kind::natural, 4},
    {"L", Kind::natural, 8},
    {"e", Kind::real, 2},
    {"f", Kind::real, 4},
    {"g", Kind::real, 8},
    {"tdD", Kind::time, 4, 86'400'000'000},
    {"tdm", Kind::time, 8, 1000},
    {"tss:", Kind::time, 8, 1'000'000},
    {"tsm:", Kind::time, 8, 1000},
    {"tsu:", Kind::time, 8, 1},
    {"tsn:", Kind::time, 8, 0},
    {"u", Kind::string, 4},
    {"U", Kind::string, 8},
    {"vu", Kind::string_view},
    {"+l", Kind::list, 4},
    {"+L", Kind::list, 8},
    {"+m", Kind::list, 4},  // A map is a list of records.
    {"+vl", Kind::list_view, 4},
    {"+vL", Kind::list_view, 8},
    {"+s", Kind::record},
    {"+r", Kind::runs},
});

// Takes a number, and the comma after it, off the front of `text`.
std::int64_t take_number(std::string_view& text, std::int64_t if_absent) {
  const char* end = std::from_chars(text.data(), text.data() + text.size(), if_absent).ptr;
  text.remove_prefix(std::min<std::size_t>(end - text.data() + 1, text.size()));
  return if_absent;
}

double from_float16(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15 ? -size : size;
}

}  // namespace

ArrowColumn::ArrowColumn(const ArrowSchema& schema, const ArrowArray& array)
    : schema_(&schema), array_(&array) {
  if (schema.n_children != array.n_children || !schema.dictionary != !array.dictionary) {
    throw Error(Errc::invalid_value, "a batch of the Arrow stream does not fit its schema");
  }
  read_format(schema.format);
  if (schema.dictionary) {
    has_signed_keys_ = kind_ == Kind::integer;
    kind_ = Kind::dictionary;
    children_.emplace_back(*schema.dictionary, *array.dictionary);
  }
  for (std::int64_t child = 0; child < schema.n_children; ++child) {
    children_.emplace_back(*schema.children[child], *array.children[child]);
  }
}

void ArrowColumn::read_format(std::string_view format) {
  const std::size_t colon = format.find(':');
  const std::string_view head =
      colon == std::string_view::npos ? format : format.substr(0, colon + 1);
  std::string_view parameters = format.substr(head.size());
  if (const auto* known = std::ranges::find(formats, head, &Format::text); known != formats.end()) {
    kind_ = known->kind;
    width_ = known->width;
    scale_ = known->scale;
  } else if (head == "+w:") {
    kind_ = Kind::fixed_list;
    width_ = take_number(parameters, 0);
  } else if (head == "d:") {
    read_decimal_format(parameters);
  }
}

// "precision,scale" or "precision,scale,bits"
void ArrowColumn::read_decimal_format(std::string_view parameters) {
  take_number(parameters, 0);
  scale_ = take_number(parameters, 0);
  width_ = take_number(parameters, 128) / 8;
  if (width_ <= sizeof(__int128)) kind_ = Kind::decimal;
}

// Buffers need not be aligned.
template <class Element>
Element ArrowColumn::element(std::size_t buffer, std::size_t slot) const {
  Element value;
  std::memcpy(&value, static_cast<const std::byte*>(array_->buffers[buffer]) + slot * sizeof value,
              sizeof value);
  return value;
}

bool ArrowColumn::bit(std::size_t buffer, std::size_t slot) const {
  return (element<std::uint8_t>(buffer, slot / 8) >> (slot % 8) & 1) != 0;
}

std::int64_t ArrowColumn::integer(std::size_t buffer, std::size_t slot) const {
  switch (width_) {
    case 1: return element<std::int8_t>(buffer, slot);
    case 2: return element<std::int16_t>(buffer, slot);
    case 4: return element<std::int32_t>(buffer, slot);
    default: return element<std::int64_t>(buffer, slot);
  }
}

std::uint64_t ArrowColumn::natural(std::size_t slot) const {
  return static_cast<std::uint64_t>(integer(1, slot)) & (UINT64_MAX >> (64 - 8 * width_));
}

double ArrowColumn::real(std::size_t slot) const {
  if (width_ == 2) return from_float16(element<std::uint16_t>(1, slot));
  return width_ == 4 ? element<float>(1, slot) : element<double>(1, slot);
}

ArrowColumn::Cell ArrowColumn::decimal(std::size_t slot) const {
  const __int128 digits = width_ == sizeof digits ? element<__int128>(1, slot) : integer(1, slot);
  if (scale_ == 0 && digits == static_cast<std::int64_t>(digits)) {
    return static_cast<std::int64_t>(digits);
  }
  if (scale_ == 0 && digits == static_cast<std::uint64_t>(digits)) {
    return static_cast<std::uint64_t>(digits);
  }
  // Through text, it is the same number as the decimal typed in a filter.
  const std::string text = fmt::format("{}e{}", digits, -scale_);
  double number = HUGE_VAL;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Timestamp ArrowColumn::time(std::size_t slot) const {
  const std::int64_t units = integer(1, slot);
  if (scale_ == 0) {
    return Timestamp(std::chrono::floor<Timestamp::duration>(std::chrono::nanoseconds(units)));
  }
  // What would overflow stays far outside the years that an index takes.
  const std::int64_t most = INT64_MAX / scale_;
  return Timestamp(Timestamp::duration(std::clamp(units, -most, most) * scale_));
}

// A view is four int32: the length, and then the string itself if it fits, or else its first bytes,
// its buffer and its place there.
std::string_view ArrowColumn::viewed_string(std::size_t slot) const {
  const auto [length, prefix, buffer, start] = element<std::array<std::int32_t, 4>>(1, slot);
  const char* text = length <= 12 ? static_cast<const char*>(array_->buffers[1]) + 16 * slot + 4
                                  : static_cast<const char*>(array_->buffers[2 + buffer]) + start;
  return {text, static_cast<std::size_t>(length)};
}

ArrowColumn::Cell ArrowColumn::looked_up(std::size_t slot) const {
  const std::uint64_t key = has_signed_keys_ ? integer(1, slot) : natural(slot);
  if (key >= children_[0].size()) {
    throw Error(Errc::invalid_value, "its key lies outside the column's dictionary");
  }
  return children_[0].cell(key);
}

ArrowColumn::Cell ArrowColumn::in_run(std::size_t slot) const {
  const ArrowColumn& ends = children_[0];
  std::size_t run = 0;
  for (std::size_t step = std::bit_floor(ends.size()); step > 0; step /= 2) {
    const bool is_past = run + step < ends.size() &&
                         std::cmp_less_equal(ends.integer(1, ends.offset() + run + step - 1), slot);
    if (is_past) run += step;
  }
  return children_[1].cell(run);
}

void ArrowColumn::refuse_type() const {
  const std::string_view format = schema_->format;
  std::string type = fmt::format("'{}'", format);
  if (format == "z" || format == "Z" || format == "vz" || format.starts_with("w:")) type = "binary";
  if (format.starts_with("tt")) type = "time of day";
  if (format.starts_with("tD") || format.starts_with("ti")) type = "duration";
  if (format.starts_with("d:")) type = "decimal256";
  if (format.starts_with("+u")) type = "union";
  throw Error(Errc::invalid_value,
              fmt::format("Arrow's type {} cannot be read; cast the column to numbers or strings, "
                          "or leave it out",
                          type));
}

bool ArrowColumn::has_nulls(std::size_t first, std::size_t count) const {
  if (kind_ == Kind::nulls) return count > 0;
  if (array_->null_count == 0 || array_->n_buffers == 0 || !array_->buffers[0]) return false;
  // The first buffer of a union is no bitmap.
  if (kind_ == Kind::unreadable && !children_.empty()) return false;
  for (std::size_t slot = offset() + first; count > 0; --count, ++slot) {
    if (!bit(0, slot)) return true;
  }
  return false;
}

ArrowColumn::Cell ArrowColumn::cell(std::size_t row) const {
  if (has_nulls(row, 1)) return {};
  const std::size_t slot = offset() + row;
  const auto size_at = [&](std::size_t buffer, std::size_t place) {
    return static_cast<std::size_t>(integer(buffer, place));
  };
  switch (kind_) {
    case Kind::boolean: return bit(1, slot);
    case Kind::integer: return integer(1, slot);
    case Kind::natural: {
      const std::uint64_t number = natural(slot);
      return number > INT64_MAX ? Cell(number) : Cell(static_cast<std::int64_t>(number));
    }
    case Kind::real: return real(slot);
    case Kind::decimal: return decimal(slot);
    case Kind::time: return time(slot);
    case Kind::string:
      return std::string_view(static_cast<const char*>(array_->buffers[2]) + size_at(1, slot),
                              size_at(1, slot + 1) - size_at(1, slot));
    case Kind::string_view: return viewed_string(slot);
    case Kind::list:
      return Rows{children_.data(), size_at(1, slot), size_at(1, slot + 1) - size_at(1, slot)};
    case Kind::list_view: return Rows{children_.data(), size_at(1, slot), size_at(2, slot)};
    case Kind::fixed_list: return Rows{children_.data(), slot * width_, width_};
    case Kind::record: return Record{this, slot};
    case Kind::dictionary: return looked_up(slot);
    case Kind::runs: return in_run(slot);
    default: refuse_type();
  }
}

const char* ArrowColumn::numpy_type() const {
  static constexpr std::array integers{"i1", "i2", "i4", "i8"};
  static constexpr std::array naturals{"u1", "u2", "u4", "u8"};
  static constexpr std::array reals{"", "f2", "f4", "f8"};
  switch (kind_) {
    case Kind::boolean: return "?";
    case Kind::integer: return integers[std::countr_zero(width_)];
    case Kind::natural: return naturals[std::countr_zero(width_)];
    case Kind::real: return reals[std::countr_zero(width_)];
    default: return nullptr;
  }
}

std::byte* ArrowColumn::copy(std::size_t first, std::size_t count, std::byte* out) const {
  const std::size_t slot = offset() + first;
  if (kind_ != Kind::boolean) {
    const auto* start = static_cast<const std::byte*>(array_->buffers[1]) + slot * width_;
    return std::copy_n(start, count * width_, out);
  }
  for (std::size_t i = 0; i < count; ++i) *out++ = static_cast<std::byte>(bit(1, slot + i));
  return out;
}

}  // namespace nearstone::python
