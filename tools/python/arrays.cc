// Views NumPy arrays as vectors, and makes new ones. No other file includes NumPy.
#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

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

constexpr int numpy_type_of(const double* /*values*/) { return NPY_FLOAT64; }
constexpr int numpy_type_of(const std::int64_t* /*values*/) { return NPY_INT64; }
constexpr int numpy_type_of(const std::uint64_t* /*values*/) { return NPY_UINT64; }
// NumPy starts such an array with null pointers, and owns the references put into it.
constexpr int numpy_type_of(PyObject* const* /*values*/) { return NPY_OBJECT; }

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

std::optional<ArrayView> view_in_place(nb::handle object) {
  if (!PyArray_Check(object.ptr())) return std::nullopt;
  // The values under a mask are not to be searched for.
  if (!PyArray_CheckExact(object.ptr()) && nb::hasattr(object, "mask")) return std::nullopt;
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const int rank = PyArray_NDIM(array);
  const auto type = value_type_for(PyArray_TYPE(array));
  // The last test asks for row-major order, alignment and the machine's byte order.
  if (!type || rank < 1 || rank > 2 || !PyArray_ISCARRAY_RO(array)) return std::nullopt;
  const bool single = rank == 1;
  const Matrix rows(PyArray_DATA(array), *type, single ? 1 : PyArray_DIM(array, 0),
                    PyArray_DIM(array, rank - 1));
  return ArrayView{rows, single};
}

ArrayView view_prepared(nb::handle array) {
  if (const auto view = view_in_place(array)) return *view;
  throw nb::type_error("expected a row-major array of a type that nearstone stores");
}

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

template struct NewArray<double>;
template struct NewArray<std::int64_t>;
template struct NewArray<std::uint64_t>;
template struct NewArray<PyObject*>;

}  // namespace nearstone::python
