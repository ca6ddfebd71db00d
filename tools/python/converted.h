// Rows that the library cannot read where Python keeps them: texts, sets, and bits to be packed.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "arrays.h"
#include "nearstone/values.h"
#include "utf8.h"

namespace nearstone::python {

// A piece comes on top of the index's `memory`, so it has to stay small.
inline constexpr std::size_t piece_rows = 1 << 13;
inline constexpr std::size_t piece_bytes = 4 << 20;

// It holds on to all that it views, so the caller's list may change while the GIL is released.
class Converted {
 public:
  // `type` is text, set (which takes weights too) or bits (which takes hex strings).
  explicit Converted(ValueType type) : type_(type) {}
  explicit Converted(const BitArray& array);

  // False, taking nothing, if `value` must start another piece: this one is full, or the library
  // might refuse the two together without naming the right row. The first value is always taken.
  bool add(nb::handle value);
  // Takes all the rows of `other`, however many.
  void extend(const Converted& other);

  [[nodiscard]] std::size_t size() const { return rows_; }
  [[nodiscard]] Matrix rows() const;

 private:
  bool add_hex(nb::handle value);
  void keep(Bytes document);

  ValueType type_;
  std::size_t rows_ = 0;
  // Of bits.
  std::size_t dimensions_ = 0;
  std::vector<std::byte> packed_;
  // Of texts and sets.
  std::size_t document_bytes_ = 0;
  std::vector<std::string_view> documents_;
  std::vector<nb::object> owners_;
};

// The rows of a piece that _input.py has prepared: an array, or a Converted.
Matrix rows_of(nb::handle piece);

void bind_converted(nb::module_& module);

}  // namespace nearstone::python
