// Some rows of an Arrow column, as a Python sequence, as numbers or as attributes.
#include "arrow_cells.h"

#include <fmt/core.h>

#include <concepts>
#include <string>
#include <type_traits>
#include <vector>

#include "arrays.h"
#include "attribute_values.h"
#include "nearstone/error.h"

namespace nearstone::python {
namespace {

using Cell = ArrowColumn::Cell;
using Kind = ArrowColumn::Kind;
using Record = ArrowColumn::Record;
using Rows = ArrowColumn::Rows;

[[noreturn]] void refuse(const std::string& cause) { throw Error(Errc::invalid_value, cause); }

Value list_of(Rows rows) {
  std::vector<std::string> texts;
  std::size_t bytes = 0;
  // The library refuses a list that is cut off here as it is.
  for (std::size_t i = 0; i < rows.count && bytes <= max_attribute_bytes; ++i) {
    const Cell element = rows.column->cell(rows.first + i);
    const auto* text = std::get_if<std::string_view>(&element);
    if (text == nullptr) {
      refuse(fmt::format("a list holds only strings, but this has {}; convert it, or leave it out",
                         element.index() == 0 ? "a null" : "other values"));
    }
    bytes += texts.emplace_back(*text).size() + 1;
  }
  return texts;
}

nb::object object_in(const ArrowColumn& column, std::size_t row);

// Records of two fields are the entries of a map, which becomes a dict.
nb::object elements_of(Rows rows) {
  const ArrowColumn& column = *rows.column;
  if (column.kind() != Kind::record || column.children().size() != 2) {
    nb::list all;
    for (std::size_t i = 0; i < rows.count; ++i) all.append(object_in(column, rows.first + i));
    return all;
  }
  nb::dict all;
  for (std::size_t i = 0; i < rows.count; ++i) {
    const std::size_t row = column.offset() + rows.first + i;
    const nb::object key = object_in(column.children()[0], row);
    const nb::object value = object_in(column.children()[1], row);
    all[key] = all.contains(key) ? nb::object(all[key]) + value : value;  // Weights add up.
  }
  return all;
}

nb::object string_of(std::string_view text) {
  if (PyObject* made = PyUnicode_FromStringAndSize(text.data(), text.size())) {
    return nb::steal(made);
  }
  if (!PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) throw nb::python_error();
  PyErr_Clear();
  refuse("the string is not valid UTF-8; convert it to that encoding");
}

// Dicts with different keys become records with all of them, so nulls are left out.
nb::object fields_of(Record record) {
  nb::dict all;
  for (const ArrowColumn& field : record.column->children()) {
    const nb::object value = object_in(field, record.row);
    if (!value.is_none()) all[string_of(field.name())] = value;
  }
  return all;
}

nb::object object_in(const ArrowColumn& column, std::size_t row) {
  const auto convert = []<class Type>(Type cell) -> nb::object {
    if constexpr (std::same_as<Type, std::string_view>) {
      return string_of(cell);
    } else if constexpr (std::same_as<Type, Rows>) {
      return elements_of(cell);
    } else if constexpr (std::same_as<Type, Record>) {
      return fields_of(cell);
    } else if constexpr (std::is_arithmetic_v<Type>) {
      return nb::cast(cell);
    } else {
      return object_of(cell);
    }
  };
  return std::visit(convert, column.cell(row));
}

// By the names of _cells.py.
const char* content_of(const ArrowColumn& column) {
  switch (column.kind()) {
    case Kind::nulls: return "nothing";
    case Kind::boolean: return "truths";
    case Kind::integer:
    case Kind::natural: return "integers";
    case Kind::real:
    case Kind::decimal: return "reals";
    case Kind::string:
    case Kind::string_view: return "strings";
    case Kind::runs: return content_of(column.children()[1]);
    default: break;
  }
  if (!column.is_list()) return "text";
  const ArrowColumn& element = column.children()[0];
  return element.numpy_type() || element.kind() == Kind::decimal ? "lists" : "text";
}

nb::object flat_numbers(const ArrowCells& cells) {
  const ArrowColumn& column = *cells.column;
  if (!column.numpy_type() || column.has_nulls(cells.first, cells.count)) return nb::none();
  RawArray made(nb::make_tuple(cells.count), column.numpy_type());
  column.copy(cells.first, cells.count, made.bytes);
  return made.array;
}

nb::object numbers_of(const ArrowCells& cells) {
  const ArrowColumn& column = *cells.column;
  if (!column.is_list()) return flat_numbers(cells);
  const ArrowColumn& elements = column.children()[0];
  if (!elements.numpy_type() || cells.count == 0) return nb::none();
  std::vector<Rows> lists;
  for (std::size_t row = 0; row < cells.count; ++row) {
    const Cell cell = column.cell(cells.first + row);
    const Rows* list = std::get_if<Rows>(&cell);
    if (list == nullptr || elements.has_nulls(list->first, list->count)) return nb::none();
    lists.push_back(*list);
    if (list->count != lists.front().count) return nb::none();
  }
  RawArray made(nb::make_tuple(cells.count, lists.front().count), elements.numpy_type());
  std::byte* next = made.bytes;
  for (const Rows& list : lists) next = elements.copy(list.first, list.count, next);
  return made.array;
}

nb::object cell_at(const ArrowCells& cells, std::size_t row) {
  if (row >= cells.count) throw nb::index_error();
  return object_in(*cells.column, cells.first + row);
}

ArrowCells slice_of(const ArrowCells& cells, const nb::slice& rows) {
  const auto [start, stop, step, count] = rows.compute(cells.count);
  if (step != 1) throw nb::value_error("a slice of Arrow cells takes no step");
  return {cells.column, cells.first + start, count};
}

}  // namespace

Value ArrowCells::value(std::size_t row) const {
  const auto convert = []<class Type>(Type cell) -> Value {
    if constexpr (std::same_as<Type, std::uint64_t>) {
      refuse(fmt::format("{} lies above 2**63 - 1; convert it to a string or a float", cell));
    } else if constexpr (std::same_as<Type, Record>) {
      refuse("it is a struct; give each field a column of its own, or leave it out");
    } else if constexpr (std::same_as<Type, double>) {
      return real_or_null(cell);
    } else if constexpr (std::same_as<Type, std::string_view>) {
      return std::string(cell);
    } else if constexpr (std::same_as<Type, Rows>) {
      return list_of(cell);
    } else {
      return cell;
    }
  };
  return std::visit(convert, column->cell(first + row));
}

void bind_arrow_cells(nb::module_& module) {
  nb::class_<ArrowCells>(module, "ArrowCells")
      .def("__len__", [](const ArrowCells& cells) { return cells.count; })
      .def("__getitem__", &cell_at)
      .def("__getitem__", &slice_of)
      .def("numbers", &numbers_of,
           "A copy as a vector or a matrix, or None unless they are plain numbers that fill one.")
      .def_prop_ro("name", [](const ArrowCells& cells) { return string_of(cells.column->name()); })
      .def_prop_ro("content", [](const ArrowCells& cells) { return content_of(*cells.column); });
}

}  // namespace nearstone::python
