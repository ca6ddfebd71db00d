// The calls that change items: `add`, `update`, `delete` and batches of them.
#pragma once

#include "handle.h"

namespace nearstone::python {

void bind_writing(nb::module_& module, nb::class_<Handle>& type);

}  // namespace nearstone::python
