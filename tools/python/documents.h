// Converts texts and sets between Python's objects and the library's.
#pragma once

#include <nanobind/nanobind.h>

#include "nearstone/values.h"
#include "utf8.h"

namespace nearstone::python {

// These throw Errc::invalid_value, without a row.
Bytes text_bytes(nb::handle text);
Bytes set_bytes(nb::handle tokens);
Bytes weights_bytes(nb::handle mapping);

inline bool is_mapping(nb::handle object) {
  return PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_MAPPING);
}

// A str, a set or a dict, as `type` says.
nb::object document_of(const Item& item, ValueType type);

}  // namespace nearstone::python
