// Turns Python arguments into the library's values, refusing those that would lose meaning.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "nearstone/options.h"
#include "nearstone/values.h"

namespace nearstone::python {

namespace nb = nanobind;

// A string, or an integer from 0 to 2^64 - 1; never a float or a bool.
Id to_id(nb::handle object);
// An error names `row`.
Id to_id(nb::handle object, std::uint64_t row);
// Whether `object` stands for one id, name or value, valid or not, where several could be given.
bool is_scalar(nb::handle object);
// Errors count rows from `first_row`.
std::vector<Id> to_ids(nb::handle iterable, std::uint64_t first_row);

// Counts arrive signed, so that a negative one gets a message with its name.
std::size_t to_count(std::string_view name, std::int64_t value);
std::optional<std::size_t> to_count(std::string_view name, std::optional<std::int64_t> value);

// A number of bytes, or text such as "512MiB".
std::size_t to_bytes(nb::handle memory);

std::optional<std::chrono::milliseconds> to_interval(std::string_view name,
                                                     std::optional<double> seconds);

// `progress` is borrowed, so it must outlive the options.
BuildOptions to_build_options(const OpenOptions& resources, bool force, nb::handle progress);
SearchOptions to_search_options(std::optional<std::int64_t> k, std::optional<double> radius,
                                std::optional<double> similarity, std::optional<double> recall,
                                bool exact, std::optional<std::int64_t> probes, nb::handle where,
                                nb::handle progress);

}  // namespace nearstone::python
