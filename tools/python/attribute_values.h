// Converts attributes and filters between Python's objects and the library's.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <vector>

#include "nearstone/attributes.h"
#include "nearstone/error.h"

namespace nearstone::python {

namespace nb = nanobind;

void import_datetime();

// These throw Errc::invalid_value, without a row. None, NaN and NaT are null, and a time without a
// zone is UTC.
Value to_value(nb::handle object);
Value real_or_null(double number);
// From a mapping, or None.
Attributes to_attributes(nb::handle mapping);

// The same fault, with the attribute that has it.
Error in_attribute(const Error& error, std::string_view name);

nb::object object_of(const Value& value);
nb::dict dict_of(const Attributes& attributes);

// From None, text, or a tuple of the text and its parameters.
Where to_where(nb::handle filter);

// From None, one name, or several.
std::vector<std::string> to_names(std::string_view option, nb::handle names);

}  // namespace nearstone::python
