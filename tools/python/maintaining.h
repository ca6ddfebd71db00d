// The calls that work on a whole index, through a handle or by its folder.
#pragma once

#include "handle.h"

namespace nearstone::python {

void bind_maintaining(nb::module_& module, nb::class_<Handle>& type);

}  // namespace nearstone::python
