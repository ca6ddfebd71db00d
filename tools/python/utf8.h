// Reads Python objects as UTF-8.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <string_view>

namespace nearstone::python {

namespace nb = nanobind;

// Bytes that cannot change while their owner is held, even without the GIL.
struct Bytes {
  static Bytes of(nb::bytes object) {
    const std::string_view all(object.c_str(), object.size());
    return {all, std::move(object)};
  }

  std::string_view view;
  nb::object owner;
};

// ASCII is viewed where it lies. Empty if `string`, a str, holds a lone surrogate.
std::optional<Bytes> utf8_of(nb::handle string);

// A short repr(), for messages.
std::string shown(nb::handle object);

}  // namespace nearstone::python
