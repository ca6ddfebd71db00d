// An open index as Python holds it: the native base of nearstone.Index.
#pragma once

#include <nanobind/nanobind.h>

namespace nearstone::python {

void bind_handle(nanobind::module_& module);

}  // namespace nearstone::python
