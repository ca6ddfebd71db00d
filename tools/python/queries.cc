// The queries of a call, as rows that the library can read.
#include "queries.h"

#include <algorithm>
#include <span>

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

const char* form_of(ValueType type) {
  if (is_dense(type)) return "vector";
  if (type == ValueType::bits) return "bits";
  return type == ValueType::text ? "text" : "set";
}

std::optional<Queries> Queries::direct(nb::handle source, Layout layout) {
  Queries queries;
  if (!queries.read_directly(source, layout)) return std::nullopt;
  return queries;
}

bool Queries::read_directly(nb::handle source, Layout layout) {
  if (!is_document(layout.type)) {
    if (view(source)) return true;
    if (const nb::object vector = plain_vector(source); vector && view(vector)) return true;
  }
  return convert_one(source, layout);
}

Queries::Queries(nb::handle source, Layout layout, const Tables& tables, const char* converter) {
  if (!tables.has_options() && read_directly(source, layout)) return;
  const nb::object prepare = nb::module_::import_("nearstone._input").attr(converter);
  prepared_ = prepare(source, form_of(layout.type), layout.dimensions, tables.make());
  if (view(prepared_) || !nb::isinstance<Converted>(prepared_)) return;
  rows_ = rows_of(prepared_);
  single_ = rows_->rows == 1;
}

bool Queries::view(nb::handle array) {
  const auto viewed = view_in_place(array);
  if (!viewed) return false;
  prepared_ = nb::borrow(array);
  rows_ = viewed->rows;
  single_ = viewed->single;
  return true;
}

// Spares the usual single queries the way through _input.py, which takes longer than a search.
bool Queries::convert_one(nb::handle source, Layout layout) {
  if (is_dense(layout.type)) return false;
  const bool of_sets = layout.type == ValueType::set || layout.type == ValueType::weights;
  PyObject* object = source.ptr();
  if (of_sets ? PyAnySet_Check(object) || PyDict_Check(object) : PyUnicode_Check(object)) {
    converted_.emplace(of_sets ? ValueType::set : layout.type).add(source);
  } else if (layout.type == ValueType::bits) {
    const auto bits = view_bits(source);
    const bool packable =
        bits && bits->single && !(bits->words && bits->columns == layout.dimensions);
    if (packable) converted_.emplace(*bits);
  }
  single_ = converted_.has_value();
  return single_;
}

}  // namespace nearstone::python
