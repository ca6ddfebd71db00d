// Reads Python objects as UTF-8.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <string_view>

namespace nearstone::python {

namespace nb = nanobind;

// Bytes that cannot change while their owner is held, even without the GIL.
struct Bytes {
  static Bytes of(nb::bytes object) {
    const std::string_view all(object.c_str(), object.size());
    return {all, std::move(object)};
  }

  std::string_view view;
  nb::object owner;
};

// Iterating over one of these would give characters or bytes, which no caller means.
inline bool is_string(nb::handle object) {
  PyObject* source = object.ptr();
  return PyUnicode_Check(source) || PyBytes_Check(source) || PyByteArray_Check(source) ||
         PyMemoryView_Check(source);
}

// ASCII is viewed where it lies. Empty if `string`, a str, holds a lone surrogate.
std::optional<Bytes> utf8_of(nb::handle string);

// The library's messages may quote paths and damaged bytes, which need not be UTF-8.
nb::object decoded(std::string_view text);

// A short repr(), for messages.
std::string shown(nb::handle object);

}  // namespace nearstone::python
