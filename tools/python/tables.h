// Lets _tables.py ask which column of a table plays which role.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

namespace nearstone::python {

namespace nb = nanobind;

class Handle;

// What a call needs if its input turns out to hold tables. It costs nothing until then.
struct Tables {
  [[nodiscard]] bool has_options() const { return options && PyDict_GET_SIZE(options.ptr()) > 0; }
  // The Tables of _tables.py. It raises TypeError for an unknown option.
  [[nodiscard]] nb::object make() const;
  // For input that holds no table.
  void refuse_options() const {
    if (has_options()) make().attr("finish")();
  }

  const Handle* index;
  nb::handle options{};        // The keyword arguments that name columns.
  std::string_view pending{};  // The mapping that the open batch will store, if any.
};

// After the rows of such an object have been read, the mapping that the index is to store, if any.
std::string new_mapping_of(nb::handle tables);

void bind_tables(nb::module_& module);

}  // namespace nearstone::python
