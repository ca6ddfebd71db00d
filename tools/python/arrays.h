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

#include "nearstone/values.h"

namespace nearstone::python {

namespace nb = nanobind;

void import_numpy();

// Valid while the array lives.
struct ArrayView {
  Matrix rows;
  bool single;  // The array has one dimension, and is the only row.
};

// Empty unless the library can read `object` where it lies.
std::optional<ArrayView> view_in_place(nb::handle object);

// The same, for the arrays that _input.py has prepared.
ArrayView view_prepared(nb::handle array);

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

// An array over `values`, flat or in rows of `width`, which keeps `owner` alive.
template <class Element>
nb::object array_over(std::span<Element> values, std::optional<std::size_t> width,
                      nb::handle owner);

}  // namespace nearstone::python
