// The calls that look inside an open index: its items, its settings and its recall.
#pragma once

#include "handle.h"

namespace nearstone::python {

void bind_inspecting(nb::module_& module, nb::class_<Handle>& type);

}  // namespace nearstone::python
