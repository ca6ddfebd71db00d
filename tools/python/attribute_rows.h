// Turns the runs of attributes that _attributes.py prepares into the library's rows.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "nearstone/attributes.h"

namespace nearstone::python {

namespace nb = nanobind;

// What the cells of one column become.
struct Field {
  std::string name;
  AttributeType type;  // Null if they stay as they are.
  bool is_stated;      // By the caller. Only that makes integers of reals, or the reverse.
};

using TakeAttributes = std::function<void(std::size_t first, std::span<const Attributes> rows)>;

// A run is a list with a dict for each row, or (count, [(Field, cells), ...]). `take` gets a few
// megabytes of rows at a time. Errors count rows from `first_row`.
void read_runs(nb::handle runs, std::uint64_t first_row, const TakeAttributes& take);

}  // namespace nearstone::python
