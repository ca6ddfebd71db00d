// Converts texts and sets between Python's objects and the library's.
#include "documents.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

#include <cstdint>
#include <string>

#include "nearstone/sets.h"

namespace nearstone::python {
namespace {

[[noreturn]] void refuse(nb::handle object, const char* cause) {
  PyErr_Clear();
  const char* remedy = PyBytes_Check(object.ptr()) ? "; decode bytes first" : "";
  throw Error(Errc::invalid_value, shown(object) + cause + remedy);
}

// The library would refuse it too, but only after all of it had been converted.
void check_size(std::size_t bytes) {
  if (bytes <= max_document_bytes) return;
  throw Error(Errc::invalid_value, "the value is over the limit of " +
                                       std::to_string(max_document_bytes) +
                                       " bytes; split it into parts");
}

Bytes encoded(nb::handle string) {
  auto bytes = utf8_of(string);
  if (!bytes) refuse(string, " holds a lone surrogate, which is not valid Unicode");
  return std::move(*bytes);
}

std::int64_t integer_token(nb::handle token) {
  if (PyBool_Check(token.ptr()) || !PyIndex_Check(token.ptr())) {
    refuse(token, " is not a token; a set holds strings and integers");
  }
  const std::int64_t number = PyLong_AsLongLong(token.ptr());
  if (number == -1 && PyErr_Occurred()) {
    refuse(token, " is not a token; an integer must lie from -2**63 to 2**63 - 1");
  }
  return number;
}

template <class Tokens, class... Weight>
void add_token(Tokens& tokens, nb::handle token, Weight... weight) {
  if (PyUnicode_Check(token.ptr())) {
    tokens.add(encoded(token).view, weight...);
  } else {
    tokens.add(integer_token(token), weight...);
  }
  check_size(tokens.bytes().size());
}

double weight_of(nb::handle object) {
  const double weight = PyFloat_AsDouble(object.ptr());
  if (weight == -1 && PyErr_Occurred()) refuse(object, " is not a weight; use real numbers");
  return weight;
}

Bytes copy_of(std::string_view bytes) { return Bytes::of(nb::bytes(bytes.data(), bytes.size())); }

}  // namespace

Bytes text_bytes(nb::handle text) {
  if (!PyUnicode_Check(text.ptr())) refuse(text, " is not a text, and this index holds texts");
  check_size(nb::len(text));
  return encoded(text);
}

Bytes set_bytes(nb::handle tokens) {
  const nb::object each =
      is_string(tokens) ? nb::object() : nb::steal(PyObject_GetIter(tokens.ptr()));
  if (!each) refuse(tokens, " is not a set, and this index holds sets of tokens");
  Set set;
  for (const nb::handle token : each) add_token(set, token);
  return copy_of(set.bytes());
}

Bytes weights_bytes(nb::handle mapping) {
  WeightedSet set;
  for (const nb::handle entry : mapping.attr("items")()) {
    const nb::object token = entry[0];
    const nb::object weight = entry[1];
    add_token(set, token, weight_of(weight));
  }
  return copy_of(set.bytes());
}

nb::object document_of(const Item& item, ValueType type) {
  if (type == ValueType::text) return nb::cast(item.text);
  if (type == ValueType::set) {
    nb::set tokens;
    for (const Token& token : item.set) tokens.add(token);
    return tokens;
  }
  nb::dict weights;
  for (std::size_t place = 0; place < item.set.size(); ++place) {
    const nb::object token = nb::cast(item.set[place]);
    const double earlier = weights.contains(token) ? nb::cast<double>(weights[token]) : 0;
    weights[token] = earlier + item.weights[place];
  }
  return weights;
}

}  // namespace nearstone::python
