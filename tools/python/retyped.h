// Gives a cell of a table the type that the caller or the index wants for its column.
#pragma once

#include "nearstone/attributes.h"

namespace nearstone::python {

// Integers and reals mix unless the type `is_stated`. A null type takes all as they are. Throws
// Errc::invalid_value, without a row, where the value would change.
Value retyped(Value value, AttributeType type, bool is_stated);

}  // namespace nearstone::python
