// Reads a two-dimensional array of binary numbers whose shape is known.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "input/reader.h"

namespace nearstone::cli {

static_assert(std::endian::native == std::endian::little, "headers are read as they lie");

// Turns `count` elements into doubles.
using Widen = void (*)(const std::byte* elements, std::size_t count, double* values);

struct Element {
  std::size_t size = 0;                 // Of the type `bits`, that of a word.
  ValueType type = ValueType::float64;  // What the library is given.
  Widen widen = nullptr;                // Set unless the elements are of that type.
  bool big_endian = false;
};

struct ArrayLayout {
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  Element element;
  bool column_major = false;
  // The words are bits, and are refused if they might be one bit each.
  bool may_be_unpacked = false;
};

// The array runs from the source's position to its end.
std::unique_ptr<Reader> open_array(ByteSource& source, Schema& schema, const ArrayLayout& layout);

}  // namespace nearstone::cli
