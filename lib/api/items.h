// Gives stored values back in the form in which users get them.
#pragma once

#include "lib/metric/values.h"
#include "lib/sets/tokens.h"

namespace nearstone::api {

// Of a vector, or of a document's original.
inline void restore(Vector value, Item& item) {
  is_document(value.type) ? sets::restore(value, item) : metric::widen(value, item.vector);
}

}  // namespace nearstone::api
