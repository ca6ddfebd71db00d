// The queries of an open index: `search`, `box` and `count`.
#pragma once

#include "handle.h"

namespace nearstone::python {

void bind_searching(nb::class_<Handle>& type);

}  // namespace nearstone::python
