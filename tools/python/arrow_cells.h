// Some rows of an Arrow column, as a Python sequence, as numbers or as attributes.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <memory>

#include "arrow_column.h"

namespace nearstone::python {

namespace nb = nanobind;

struct ArrowCells {
  // Throws Errc::invalid_value, without a row, for what no attribute can hold.
  [[nodiscard]] Value value(std::size_t row) const;

  std::shared_ptr<const ArrowColumn> column;  // Keeps its batch alive.
  std::size_t first;
  std::size_t count;
};

void bind_arrow_cells(nb::module_& module);

}  // namespace nearstone::python
