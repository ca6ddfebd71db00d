// Turns Python arguments into the library's values, refusing those that would lose meaning.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "nearstone/values.h"

namespace nearstone::python {

namespace nb = nanobind;

// A string, or an integer from 0 to 2^64 - 1; never a float or a bool.
Id to_id(nb::handle object);
// Errors count rows from `first_row`.
std::vector<Id> to_ids(nb::handle iterable, std::uint64_t first_row);

// Counts arrive signed, so that a negative one gets a message with its name.
std::size_t to_count(std::string_view name, std::int64_t value);
std::optional<std::size_t> to_count(std::string_view name, std::optional<std::int64_t> value);

// A number of bytes, or text such as "512MiB".
std::size_t to_bytes(nb::handle memory);

// Queries that a call needs all at once, converted if they must be. None stands for no queries.
class WholeQueries {
 public:
  explicit WholeQueries(nb::handle queries);
  [[nodiscard]] std::optional<Matrix> rows() const { return rows_; }

 private:
  nb::object array_;
  std::optional<Matrix> rows_;
};

}  // namespace nearstone::python
