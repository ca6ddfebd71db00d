// Raises the library's errors as nearstone.Error.
#include "errors.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <exception>

#include "utf8.h"

namespace nearstone::python {
namespace {

const char* code_name(Errc code) {
  switch (code) {
    case Errc::invalid_argument: return "invalid_argument";
    case Errc::invalid_value: return "invalid_value";
    case Errc::dimension_mismatch: return "dimension_mismatch";
    case Errc::not_found: return "not_found";
    case Errc::not_an_index: return "not_an_index";
    case Errc::already_exists: return "already_exists";
    case Errc::locked: return "locked";
    case Errc::newer_format: return "newer_format";
    case Errc::corrupt: return "corrupt";
    case Errc::disk_full: return "disk_full";
    case Errc::io: return "io";
    case Errc::memory_too_small: return "memory_too_small";
    case Errc::cancelled: return "cancelled";
    case Errc::forked: return "forked";
    case Errc::read_only: return "read_only";
  }
  return "unknown";
}

}  // namespace

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const nb::object message = decoded(error.what());
      const nb::object type = nb::module_::import_("nearstone._error").attr("Error");
      PyErr_SetObject(type.ptr(), type(code_name(error.code()), message, error.row()).ptr());
    }
  });
}

}  // namespace nearstone::python
