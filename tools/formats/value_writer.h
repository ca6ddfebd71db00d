// Writes the formats that hold only values. All numbers are little-endian.
//   npy    "\x93NUMPY", version 1.0, the header's length as uint16, the header, then the rows
//   vecs   for each row its length as uint32, then its values
//   bin    the number of rows and their length as uint32, then the rows
//   lines  a text on each line, or bits as hex
// Bits are booleans in npy, packed in uint8, most significant first, and 0 or 1 in other types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "formats/file_format.h"
#include "nearstone/index.h"

namespace nearstone::formats {

// Throws Errc::invalid_argument unless the format can hold values of this type.
void require_fit(const FileFormat& format, ValueType type);

class ValueWriter {
 public:
  // `rows` is how many will come. Only with `round` may a number become the nearest float32.
  ValueWriter(const FileFormat& format, const Info& info, std::uint64_t rows, bool round,
              Write write);

  // The bytes of a row, until the next call. Only those of texts differ in size.
  // Throws Errc::invalid_value for a value that would not read back the same.
  std::string_view encode(const Item& item);
  void add(std::string_view row);
  void flush();

 private:
  void append_npy_header(std::uint64_t rows);
  void append_line(const Item& item);
  void append_elements(const Item& item);
  template <class Number>
  void append_as(const Item& item);

  const FileFormat& format_;
  ValueType stored_;
  ValueType element_;
  std::uint32_t length_;  // The elements in a row.
  bool round_;
  Write write_;
  std::string row_;
  std::string held_;
};

// Whether it would be read back as one line, and the same.
bool fits_on_a_line(std::string_view text);

}  // namespace nearstone::formats
