// Views NumPy arrays as vectors, and makes new ones. No other file includes NumPy.
#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <array>

namespace nearstone::python {
namespace {

std::optional<ValueType> value_type_for(int numpy_type) {
  switch (numpy_type) {
    case NPY_FLOAT32: return ValueType::float32;
    case NPY_FLOAT16: return ValueType::float16;
    case NPY_FLOAT64: return ValueType::float64;
    case NPY_UINT8: return ValueType::uint8;
    case NPY_INT8: return ValueType::int8;
    default: return std::nullopt;
  }
}

// Null unless `object` is one row or a matrix: row-major, aligned and in the machine's byte order.
PyArrayObject* plain_array(nb::handle object) {
  if (!PyArray_Check(object.ptr())) return nullptr;
  // The values under a mask are not to be searched for.
  if (!PyArray_CheckExact(object.ptr()) && nb::hasattr(object, "mask")) return nullptr;
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const int rank = PyArray_NDIM(array);
  return (rank == 1 || rank == 2) && PyArray_ISCARRAY_RO(array) ? array : nullptr;
}

struct Shape {
  explicit Shape(PyArrayObject* array)
      : single(PyArray_NDIM(array) == 1),
        rows(single ? 1 : PyArray_DIM(array, 0)),
        columns(PyArray_DIM(array, single ? 0 : 1)) {}

  bool single;
  std::size_t rows;
  std::size_t columns;
};

constexpr int numpy_type_of(const bool* /*values*/) { return NPY_BOOL; }
constexpr int numpy_type_of(const double* /*values*/) { return NPY_FLOAT64; }
constexpr int numpy_type_of(const std::int64_t* /*values*/) { return NPY_INT64; }
constexpr int numpy_type_of(const std::uint64_t* /*values*/) { return NPY_UINT64; }
// NumPy starts such an array with null pointers, and owns the references put into it.
constexpr int numpy_type_of(PyObject* const* /*values*/) { return NPY_OBJECT; }

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool is_list_or_array(nb::handle object) {
  PyObject* source = object.ptr();
  return PyList_Check(source) || PyTuple_Check(source) || PyRange_Check(source) ||
         PyArray_Check(source);
}

std::optional<ArrayView> view_in_place(nb::handle object) {
  PyArrayObject* array = plain_array(object);
  const auto type = array ? value_type_for(PyArray_TYPE(array)) : std::nullopt;
  if (!type) return std::nullopt;
  const Shape shape(array);
  return ArrayView{{PyArray_DATA(array), *type, shape.rows, shape.columns}, shape.single};
}

std::optional<BitArray> view_bits(nb::handle object) {
  PyArrayObject* array = plain_array(object);
  if (!array) return std::nullopt;
  const bool words = PyArray_ISUNSIGNED(array) && PyArray_ITEMSIZE(array) == 8;
  if (!words && !PyArray_ISBOOL(array)) return std::nullopt;
  const Shape shape(array);
  return BitArray{PyArray_DATA(array), shape.rows, shape.columns, words, shape.single};
}

std::optional<CellArray> view_cells(nb::handle object) {
  PyArrayObject* array = plain_array(object);
  if (!array) return std::nullopt;
  const auto view = [&](AttributeType type) { return CellArray{PyArray_DATA(array), type}; };
  switch (PyArray_TYPE(array)) {
    case NPY_BOOL: return view(AttributeType::boolean);
    case NPY_FLOAT64: return view(AttributeType::real);
    case NPY_DATETIME: return view(AttributeType::timestamp);
    default: break;
  }
  // Both long and long long may be int64.
  const bool is_int64 = PyArray_ISSIGNED(array) && PyArray_ITEMSIZE(array) == 8;
  return is_int64 ? std::optional(view(AttributeType::integer)) : std::nullopt;
}

bool is_numpy_integer(nb::handle object) {
  return PyArray_IsScalar(object.ptr(), Integer) && !PyArray_IsScalar(object.ptr(), Timedelta);
}

RawArray::RawArray(nb::handle shape, const char* numpy_type)
    : array(nb::module_::import_("numpy").attr("empty")(shape, numpy_type)),
      bytes(static_cast<std::byte*>(PyArray_DATA(reinterpret_cast<PyArrayObject*>(array.ptr())))) {}

template <class Element>
NewArray<Element>::NewArray(std::size_t length) {
  auto extent = static_cast<npy_intp>(length);
  array = nb::steal(PyArray_SimpleNew(1, &extent, numpy_type_of(values.data())));
  if (!array.is_valid()) throw nb::python_error();
  void* data = PyArray_DATA(reinterpret_cast<PyArrayObject*>(array.ptr()));
  values = {static_cast<Element*>(data), length};
}

template <class Element>
nb::object array_over(std::span<Element> values, std::optional<std::size_t> width,
                      nb::handle owner) {
  const std::array<npy_intp, 2> shape{static_cast<npy_intp>(values.size() / width.value_or(1)),
                                      static_cast<npy_intp>(width.value_or(1))};
  nb::object array = nb::steal(PyArray_SimpleNewFromData(
      width ? 2 : 1, shape.data(), numpy_type_of(values.data()), values.data()));
  if (!array.is_valid() || PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()),
                                                 owner.inc_ref().ptr()) < 0) {
    throw nb::python_error();
  }
  return array;
}

template nb::object array_over(std::span<double>, std::optional<std::size_t>, nb::handle);
template nb::object array_over(std::span<std::int64_t>, std::optional<std::size_t>, nb::handle);
template nb::object array_over(std::span<std::uint64_t>, std::optional<std::size_t>, nb::handle);

template struct NewArray<bool>;
template struct NewArray<double>;
template struct NewArray<std::int64_t>;
template struct NewArray<std::uint64_t>;
template struct NewArray<PyObject*>;

}  // namespace nearstone::python
