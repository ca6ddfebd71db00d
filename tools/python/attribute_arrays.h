// Lays out the attributes that come with hits as one array for each name.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "nearstone/attributes.h"

namespace nearstone::python {

namespace nb = nanobind;

// What a call was asked to show, and what the index knew at the time.
struct Shown {
  std::vector<std::string> names;
  std::vector<AttributeInfo> known;
};

// From each name, as the caller spelled it, to a flat array, which is masked if any value is null.
nb::dict attribute_arrays(const Shown& shown, std::size_t hits,
                          const std::function<const Attributes&(std::size_t hit)>& attributes_of);

// From each name to its value, for those that the item has.
nb::dict shown_of(const Shown& shown, const Attributes& attributes);

}  // namespace nearstone::python
