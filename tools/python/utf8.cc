// Reads Python objects as UTF-8.
#include "utf8.h"

namespace nearstone::python {

std::optional<Bytes> utf8_of(nb::handle string) {
  if (PyUnicode_GetLength(string.ptr()) < 0) throw nb::python_error();  // It readies the string.
  if (PyUnicode_IS_ASCII(string.ptr())) {
    const std::string_view ascii(static_cast<const char*>(PyUnicode_DATA(string.ptr())),
                                 PyUnicode_GET_LENGTH(string.ptr()));
    return Bytes{ascii, nb::borrow(string)};
  }
  // Not PyUnicode_AsUTF8, whose copy would stay on the caller's string for as long as that lives.
  if (PyObject* encoded = PyUnicode_AsUTF8String(string.ptr())) {
    return Bytes::of(nb::steal<nb::bytes>(encoded));
  }
  if (!PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) throw nb::python_error();
  PyErr_Clear();
  return std::nullopt;
}

nb::object decoded(std::string_view text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

std::string shown(nb::handle object) {
  return nb::cast<nb::str>(nb::module_::import_("nearstone._error").attr("shown")(object)).c_str();
}

}  // namespace nearstone::python
