// Takes batches from any object with Arrow's `__arrow_c_stream__` or `__arrow_c_array__`.
#pragma once

#include <nanobind/nanobind.h>

namespace nearstone::python {

void bind_arrow_stream(nanobind::module_& module);

}  // namespace nearstone::python
