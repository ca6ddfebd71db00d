// Turns Python arguments into the library's values, refusing those that would lose meaning.
#include "arguments.h"

#include <string>

#include "nearstone/options.h"

namespace nearstone::python {
namespace {

// A list or tuple of plain numbers, which is how most people write a point, as an array.
// Null for anything else.
nb::object plain_vector(nb::handle source) {
  if (!PyList_CheckExact(source.ptr()) && !PyTuple_CheckExact(source.ptr())) return {};
  const std::span<PyObject*> numbers(PySequence_Fast_ITEMS(source.ptr()),
                                     PySequence_Fast_GET_SIZE(source.ptr()));
  const auto is_plain = [](PyObject* item) {
    return PyFloat_Check(item) || PyLong_CheckExact(item);
  };
  if (!std::ranges::all_of(numbers, is_plain)) return {};
  nb::object array = array_of<double>(numbers, PyFloat_AsDouble);
  if (!PyErr_Occurred()) return array;
  PyErr_Clear();  // An integer beyond float64, which _input.py explains.
  return {};
}

}  // namespace

Id to_id(nb::handle object) {
  if (nb::isinstance<nb::str>(object)) {
    Py_ssize_t size = 0;
    if (const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size)) {
      return std::string(text, size);
    }
  } else if (!nb::isinstance<nb::bool_>(object)) {
    if (const nb::object integer = nb::steal(PyNumber_Index(object.ptr()))) {
      const std::uint64_t number = PyLong_AsUnsignedLongLong(integer.ptr());
      if (!PyErr_Occurred()) return number;
    }
  }
  PyErr_Clear();
  throw Error(Errc::invalid_value,
              std::string(nb::repr(object).c_str()) +
                  " is not an id; use integers from 0 to 2**64 - 1, or strings of valid Unicode");
}

std::vector<Id> to_ids(nb::handle iterable, std::uint64_t first_row) {
  std::vector<Id> ids;
  try {
    for (const nb::handle object : iterable) ids.push_back(to_id(object));
  } catch (const Error& error) {
    throw at_row(error, first_row + ids.size());
  }
  return ids;
}

std::size_t to_count(std::string_view name, std::int64_t value) {
  if (value >= 0) return value;
  throw Error(Errc::invalid_argument,
              std::string(name) + " is " + std::to_string(value) + ", but cannot be negative");
}

std::optional<std::size_t> to_count(std::string_view name, std::optional<std::int64_t> value) {
  if (!value) return std::nullopt;
  return to_count(name, *value);
}

std::size_t to_bytes(nb::handle memory) { return parse_size(nb::str(memory).c_str()); }

Queries::Queries(nb::handle source, const char* converter)
    : prepared_(nb::borrow(source)), view_(view_in_place(source)) {
  if (view_) return;
  prepared_ = plain_vector(source);
  if (!prepared_) prepared_ = nb::module_::import_("nearstone._input").attr(converter)(source);
  view_ = view_in_place(prepared_);
}

}  // namespace nearstone::python
