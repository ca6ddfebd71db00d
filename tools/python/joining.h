// The calls that compare stored items with each other: `join` and `dedup`.
#pragma once

#include "handle.h"

namespace nearstone::python {

void bind_joining(nb::module_& module, nb::class_<Handle>& type);

}  // namespace nearstone::python
