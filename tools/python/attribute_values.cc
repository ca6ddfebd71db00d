// Converts attributes and filters between Python's objects and the library's.
#include "attribute_values.h"

#include <datetime.h>
#include <fmt/core.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "arguments.h"
#include "arrays.h"
#include "documents.h"
#include "mapping/words.h"
#include "utf8.h"

namespace nearstone::python {
namespace {

using namespace std::chrono;

[[noreturn]] void refuse(nb::handle object, const char* cause, Errc code = Errc::invalid_value) {
  PyErr_Clear();
  throw Error(code, shown(object) + cause);
}

std::string to_text(nb::handle string) {
  const auto bytes = utf8_of(string);
  if (!bytes) refuse(string, " holds a lone surrogate, which is not valid Unicode");
  return std::string(bytes->view);
}

std::int64_t to_integer(nb::handle object) {
  const std::int64_t number = PyLong_AsLongLong(object.ptr());
  if (number == -1 && PyErr_Occurred()) {
    refuse(object, " lies outside -2**63 to 2**63 - 1; convert it to a string or a float");
  }
  return number;
}

Value to_timestamp(nb::handle object) {
  PyObject* source = object.ptr();
  // pandas' NaT is a datetime, and differs from itself.
  if (!PyDateTime_CheckExact(source) && object.attr("__ne__")(object).is(Py_True)) return null;
  Timestamp time = sys_days(year(PyDateTime_GET_YEAR(source)) / PyDateTime_GET_MONTH(source) /
                            PyDateTime_GET_DAY(source));
  if (!PyDateTime_Check(source)) return time;
  time += hours(PyDateTime_DATE_GET_HOUR(source)) + minutes(PyDateTime_DATE_GET_MINUTE(source)) +
          seconds(PyDateTime_DATE_GET_SECOND(source)) +
          microseconds(PyDateTime_DATE_GET_MICROSECOND(source));
  if (PyDateTime_DATE_GET_TZINFO(source) == Py_None) return time;
  const nb::object offset = object.attr("utcoffset")();
  if (!PyDelta_Check(offset.ptr())) return time;
  return time - days(PyDateTime_DELTA_GET_DAYS(offset.ptr())) -
         seconds(PyDateTime_DELTA_GET_SECONDS(offset.ptr())) -
         microseconds(PyDateTime_DELTA_GET_MICROSECONDS(offset.ptr()));
}

std::vector<std::string> to_list(nb::handle object) {
  std::vector<std::string> texts;
  std::size_t bytes = 0;
  for (const nb::handle element : object) {
    if (!PyUnicode_Check(element.ptr())) {
      refuse(element, " is in a list, which holds only strings; convert it, or leave it out");
    }
    bytes += texts.emplace_back(to_text(element)).size() + 1;
    if (bytes > max_attribute_bytes) break;  // The library refuses it as it is.
  }
  if (PyAnySet_Check(object.ptr())) std::ranges::sort(texts);
  return texts;
}

nb::object as_built_in(nb::handle object) {
  try {
    return nb::module_::import_("nearstone._cells").attr("plain")(object);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    throw Error(Errc::invalid_value, nb::str(error.value()).c_str());
  }
}

nb::object datetime_of(Timestamp time) {
  const sys_days midnight = floor<days>(time);
  const year_month_day date(midnight);
  const hh_mm_ss clock(time - midnight);
  PyObject* made = PyDateTimeAPI->DateTime_FromDateAndTime(
      static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
      static_cast<unsigned>(date.day()), clock.hours().count(), clock.minutes().count(),
      clock.seconds().count(), clock.subseconds().count(), PyDateTime_TimeZone_UTC,
      PyDateTimeAPI->DateTimeType);
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

// `room` is the number of values that the filter may still have.
Parameter to_parameter(nb::handle object, std::size_t room) {
  if (is_scalar(object)) return to_value(object);
  Parameter several = std::span<const Value>();
  for (const nb::handle element : object) {
    several.values.push_back(to_value(element));
    if (several.values.size() > room) break;  // The library refuses it as it is.
  }
  return several;
}

}  // namespace

void import_datetime() {
  PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw nb::python_error();
}

Value real_or_null(double number) { return std::isnan(number) ? Value() : Value(number); }

Value to_value(nb::handle object) {
  PyObject* source = object.ptr();
  if (source == Py_None) return null;
  if (PyBool_Check(source)) return source == Py_True;
  if (PyLong_Check(source)) return to_integer(object);
  if (PyUnicode_Check(source)) return to_text(object);
  if (PyFloat_Check(source)) return real_or_null(PyFloat_AS_DOUBLE(source));
  if (is_numpy_integer(object)) return to_integer(object);
  if (PyDate_Check(source)) return to_timestamp(object);
  if (PyList_Check(source) || PyTuple_Check(source) || PyAnySet_Check(source)) {
    return to_list(object);
  }
  const nb::object plain = as_built_in(object);
  if (plain.is(object)) {
    refuse(object,
           " is no number, boolean, time, string or list of strings; convert it, or leave it out");
  }
  return to_value(plain);
}

Error in_attribute(const Error& error, std::string_view name) {
  return {error.code(), fmt::format("attribute {}: {}", mapping::in_quotes(name), error.cause())};
}

Attributes to_attributes(nb::handle mapping) {
  Attributes attributes;
  const auto add = [&](nb::handle key, nb::handle value) {
    if (!PyUnicode_Check(key.ptr())) refuse(key, " cannot name an attribute; use a string");
    const std::string name = to_text(key);
    try {
      attributes.add(name, to_value(value));
    } catch (const Error& error) {
      throw in_attribute(error, name);
    }
  };
  if (PyDict_CheckExact(mapping.ptr())) {
    for (const auto [key, value] : nb::borrow<nb::dict>(mapping)) {
      add(nb::borrow(key), nb::borrow(value));
    }
  } else if (is_mapping(mapping)) {
    for (const nb::handle key : mapping) add(key, nb::object(mapping[key]));
  } else if (!mapping.is_none()) {
    refuse(mapping, " is not a dict of attributes, or None");
  }
  return attributes;
}

nb::object object_of(const Value& value) {
  return std::visit(
      []<class Type>(const Type& one) -> nb::object {
        if constexpr (std::same_as<Type, std::monostate>) {
          return nb::none();
        } else if constexpr (std::same_as<Type, Timestamp>) {
          return datetime_of(one);
        } else {
          return nb::cast(one);
        }
      },
      value);
}

nb::dict dict_of(const Attributes& attributes) {
  nb::dict all;
  for (const auto& [name, value] : attributes.entries()) all[nb::cast(name)] = object_of(value);
  return all;
}

Where to_where(nb::handle filter) {
  Where where;
  if (filter.is_none()) return where;
  const std::size_t length = PyTuple_Check(filter.ptr()) ? PyTuple_GET_SIZE(filter.ptr()) : 0;
  const nb::handle text = length > 0 ? PyTuple_GET_ITEM(filter.ptr(), 0) : filter;
  if (!PyUnicode_Check(text.ptr())) {
    refuse(filter,
           " is not a filter; give text, or a tuple of text and values such as ('year >= ?', 2020)",
           Errc::invalid_argument);
  }
  where.text = to_text(text);
  if (length > 1) where.parameters.reserve(length - 1);
  std::size_t room = max_filter_values;
  for (std::size_t place = 1; place < length; ++place) {
    try {
      where.parameters.push_back(to_parameter(PyTuple_GET_ITEM(filter.ptr(), place), room));
    } catch (const Error& error) {
      throw Error(Errc::invalid_argument,
                  fmt::format("parameter {} of the filter: {}", place, error.cause()));
    }
    room -= std::min(room, where.parameters.back().values.size());
  }
  return where;
}

std::vector<std::string> to_names(std::string_view option, nb::handle names) {
  std::vector<std::string> all;
  const auto add = [&](nb::handle name) {
    if (!PyUnicode_Check(name.ptr())) {
      throw Error(Errc::invalid_argument,
                  fmt::format("{}= takes names, but got {}", option, shown(name)));
    }
    all.push_back(to_text(name));
  };
  if (names.is_none()) return all;
  if (is_scalar(names)) {
    add(names);
  } else {
    for (const nb::handle name : names) add(name);
  }
  return all;
}

}  // namespace nearstone::python
