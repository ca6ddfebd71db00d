// The forms in which bits arrive.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nearstone/values.h"

namespace nearstone::metric {

inline std::uint32_t bit_at(const void* bits, std::size_t d) {
  return static_cast<const std::uint8_t*>(bits)[d / 8] >> (7 - d % 8) & 1;
}

// The number of bits in each of these rows. Throws if they do not tell.
std::size_t bits_in(Matrix rows);

// Whether rows of this type and length hold so many bits packed, and not one to a number.
bool is_packed(ValueType type, std::size_t length, std::size_t dimensions);

// What keeps a row of a fitting length from being so many bits.
std::optional<std::string> fault_as_bits(Vector row, std::size_t dimensions);

// Of a row without fault. The result lies in the row or in `buffer`.
Vector to_bits(Vector row, std::size_t dimensions, std::vector<std::byte>& buffer);

}  // namespace nearstone::metric
