#include "lib/metric/bits.h"

#include <fmt/core.h>

#include <algorithm>

#include "lib/metric/elements.h"
#include "nearstone/options.h"

namespace nearstone {
namespace {

constexpr std::uint8_t no_digit = 16;

constexpr auto digit_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(no_digit);
  for (std::uint8_t value = 0; value < no_digit; ++value) {
    values["0123456789abcdef"[value]] = values["0123456789ABCDEF"[value]] = value;
  }
  return values;
}();

}  // namespace

std::optional<std::size_t> parse_bits(std::string_view text, std::vector<std::byte>& packed,
                                      std::optional<std::size_t> dimensions) {
  const bool is_binary =
      text.size() == dimensions && text.find_first_not_of("01") == std::string_view::npos;
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  const auto value_of = [](char digit) { return digit_values[static_cast<unsigned char>(digit)]; };
  if (text.empty() || std::ranges::count(text, no_digit, value_of) > 0) return std::nullopt;
  const std::size_t digit_bits = is_binary ? 1 : 4;
  const std::size_t start = packed.size();
  packed.resize(start + size_of(ValueType::bits, text.size() * digit_bits));
  std::size_t bits = 0;
  for (const char digit : text) {
    packed[start + bits / 8] |= std::byte{value_of(digit)} << (8 - digit_bits - bits % 8);
    bits += digit_bits;
  }
  return bits;
}

namespace metric {

std::size_t bits_in(Matrix rows) {
  if (rows.type != ValueType::uint8) return rows.dimensions;
  const std::span bytes(static_cast<const std::uint8_t*>(rows.data), rows.rows * rows.dimensions);
  if (std::ranges::any_of(bytes, [](std::uint8_t byte) { return byte > 1; }))
    return 8 * rows.dimensions;
  throw Error(Errc::invalid_argument,
              fmt::format("the uint8 values are all 0 or 1, so each may be one bit or eight packed "
                          "bits; give the dimensions as {} or as {}",
                          rows.dimensions, 8 * rows.dimensions));
}

bool is_packed(ValueType type, std::size_t length, std::size_t dimensions) {
  if (type == ValueType::uint8)
    return length != dimensions && length == size_of(ValueType::bits, dimensions);
  // Whole hex digits, bytes or words may have bits to spare.
  return type == ValueType::bits && std::ranges::any_of(std::array{1, 4, 8, 64}, [&](int unit) {
           return length == storage::round_up(dimensions, unit);
         });
}

std::optional<std::string> fault_as_bits(Vector row, std::size_t dimensions) {
  if (is_packed(row.type, row.dimensions, dimensions)) {
    for (std::size_t d = dimensions; d < 8 * row.bytes().size(); ++d) {
      if (bit_at(row.data, d) == 0) continue;
      return fmt::format(
          "bit {} (counting from 0) is set, but the index has {} bits; spare bits "
          "must be 0",
          d, dimensions);
    }
    return std::nullopt;
  }
  return visit_type(row.type, [&]<class Value>(Value /*zero*/) -> std::optional<std::string> {
    for (std::size_t d = 0; d < dimensions; ++d) {
      const double value = element<Value>(row.data, d);
      if (value * (value - 1) == 0) continue;
      return fmt::format(
          "value {} (counting from 0) is {}, and a bit is 0 or 1; give packed bits as "
          "uint8, or choose a metric for numbers",
          d, value);
    }
    return std::nullopt;
  });
}

Vector to_bits(Vector row, std::size_t dimensions, std::vector<std::byte>& buffer) {
  if (is_packed(row.type, row.dimensions, dimensions))
    return {row.data, ValueType::bits, dimensions};
  buffer.assign(size_of(ValueType::bits, dimensions), std::byte{0});
  visit_type(row.type, [&]<class Value>(Value /*zero*/) {
    for (std::size_t d = 0; d < dimensions; ++d)
      buffer[d / 8] |= static_cast<std::byte>(element<Value>(row.data, d) != 0) << (7 - d % 8);
  });
  return {buffer.data(), ValueType::bits, dimensions};
}

}  // namespace metric
}  // namespace nearstone
