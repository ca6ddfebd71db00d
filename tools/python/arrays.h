// Views NumPy arrays as vectors, and makes new ones.
// NumPy's own C API does both several times faster than nb::ndarray, which a single search feels.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "nearstone/values.h"

namespace nearstone::python {

namespace nb = nanobind;

void import_numpy();

// A list, a tuple, a range or a NumPy array.
bool is_list_or_array(nb::handle object);

// Valid while the array lives.
struct ArrayView {
  Matrix rows;
  bool single;  // The array has one dimension, and is the only row.
};

// Empty unless the library can read `object` where it lies.
std::optional<ArrayView> view_in_place(nb::handle object);

// Bits that are yet to be packed into bytes.
struct BitArray {
  const void* data;
  std::size_t rows;
  std::size_t columns;
  bool words;  // The elements are uint64, and not bool.
  bool single;
};

// Empty unless `object` is such an array, in row-major order.
std::optional<BitArray> view_bits(nb::handle object);

// The cells of an attribute, as bool, int64, float64 or datetime64[us].
struct CellArray {
  const void* data;
  AttributeType type;
};

// Empty unless `object` is a plain array of one of those kinds.
std::optional<CellArray> view_cells(nb::handle object);

bool is_numpy_integer(nb::handle object);

// A fresh array of any shape and type, to be filled through `bytes`.
struct RawArray {
  RawArray(nb::handle shape, const char* numpy_type);

  nb::object array;
  std::byte* bytes;
};

// A new reference, for an array of objects.
inline PyObject* new_string(std::string_view text) {
  return nb::str(text.data(), text.size()).release().ptr();
}

// A fresh one-dimensional array, to be filled through `values`.
template <class Element>
struct NewArray {
  explicit NewArray(std::size_t length);

  nb::object array;
  std::span<Element> values;
};

template <class Element, class Range, class Projection = std::identity>
nb::object array_of(const Range& range, Projection projection = {}) {
  NewArray<Element> made(range.size());
  std::ranges::transform(range, made.values.begin(), projection);
  return std::move(made.array);
}

// The ids that `projection` finds in `range`: uint64, or Python strings. `type` is only for an
// empty range, since the index's type may have changed after it was asked.
template <class Range, class Projection>
nb::object array_of_ids(const Range& range, IdType type, Projection projection) {
  if (!range.empty()) type = std::invoke(projection, range.front()).type();
  const auto text = [&](const auto& row) {
    return new_string(std::invoke(projection, row).text());
  };
  const auto number = [&](const auto& row) { return std::invoke(projection, row).number(); };
  return type == IdType::string ? array_of<PyObject*>(range, text)
                                : array_of<std::uint64_t>(range, number);
}

// An array over `values`, flat or in rows of `width`, which keeps `owner` alive.
template <class Element>
nb::object array_over(std::span<Element> values, std::optional<std::size_t> width,
                      nb::handle owner);

}  // namespace nearstone::python
