// Turns Python arguments into the library's values, refusing those that would lose meaning.
#include "arguments.h"

#include <algorithm>
#include <string>

#include "attribute_values.h"
#include "errors.h"
#include "gil.h"
#include "utf8.h"

namespace nearstone::python {

Id to_id(nb::handle object) {
  if (nb::isinstance<nb::str>(object)) {
    if (const auto text = utf8_of(object)) return std::string(text->view);
  } else if (!nb::isinstance<nb::bool_>(object)) {
    if (const nb::object integer = nb::steal(PyNumber_Index(object.ptr()))) {
      const std::uint64_t number = PyLong_AsUnsignedLongLong(integer.ptr());
      if (!PyErr_Occurred()) return number;
    }
  }
  PyErr_Clear();
  throw Error(Errc::invalid_value,
              shown(object) +
                  " is not an id; use integers from 0 to 2**64 - 1, or strings of valid Unicode");
}

Id to_id(nb::handle object, std::uint64_t row) {
  try {
    return to_id(object);
  } catch (const Error& error) {
    throw at_row(error, row);
  }
}

bool is_scalar(nb::handle object) {
  PyObject* source = object.ptr();
  if (is_string(object)) return true;
  if (!Py_TYPE(source)->tp_iter && !PySequence_Check(source)) return true;
  // An array without dimensions only claims to be iterable.
  return PyIndex_Check(source) && nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0));
}

std::vector<Id> to_ids(nb::handle iterable, std::uint64_t first_row) {
  std::vector<Id> ids;
  for (const nb::handle object : iterable) ids.push_back(to_id(object, first_row + ids.size()));
  return ids;
}

std::size_t to_count(std::string_view name, std::int64_t value) {
  if (value >= 0) return value;
  throw Error(Errc::invalid_argument,
              std::string(name) + " is " + std::to_string(value) + ", but cannot be negative");
}

std::optional<std::size_t> to_count(std::string_view name, std::optional<std::int64_t> value) {
  if (!value) return std::nullopt;
  return to_count(name, *value);
}

std::size_t to_bytes(nb::handle memory) { return parse_size(nb::str(memory).c_str()); }

std::optional<std::chrono::milliseconds> to_interval(std::string_view name,
                                                     std::optional<double> seconds) {
  if (!seconds) return std::nullopt;
  if (!(*seconds >= 0)) {
    throw Error(Errc::invalid_argument, std::string(name) + " is " + shown(nb::float_(*seconds)) +
                                            ", but must be a number of seconds from 0 up");
  }
  constexpr double for_ever = 1e9;  // Far more would overflow a clock's nanoseconds.
  return std::chrono::round<std::chrono::milliseconds>(
      std::chrono::duration<double>(std::min(*seconds, for_ever)));
}

BuildOptions to_build_options(const OpenOptions& resources, bool force, nb::handle progress) {
  return {resources.memory, resources.threads, resources.direct_io, force, watch(progress)};
}

SearchOptions to_search_options(std::optional<std::int64_t> k, std::optional<double> radius,
                                std::optional<double> similarity, std::optional<double> recall,
                                bool exact, std::optional<std::int64_t> probes, nb::handle where,
                                nb::handle progress) {
  return {.k = to_count("k", k),
          .radius = radius,
          .similarity = similarity,
          .recall = recall,
          .exact = exact,
          .probes = to_count("probes", probes),
          .where = to_where(where),
          .progress = watch(progress)};
}

}  // namespace nearstone::python
