// The calls that compare stored items with each other: `join` and `dedup`.
#include "joining.h"

#include <nanobind/stl/optional.h>

#include <functional>
#include <span>
#include <utility>

#include "arguments.h"
#include "arrays.h"
#include "attribute_values.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;

// Pairs or Duplicates, as three arrays.
template <class Row>
struct Columns {
  nb::object ours, theirs, distances;
};

template <class Row>
Columns<Row> columns_of(std::span<const Row> rows, IdType our_type, IdType their_type);

template <>
Columns<Pair> columns_of(std::span<const Pair> rows, IdType our_type, IdType their_type) {
  return {array_of_ids(rows, our_type, &Pair::left), array_of_ids(rows, their_type, &Pair::right),
          array_of<double>(rows, &Pair::distance)};
}

template <>
Columns<Duplicate> columns_of(std::span<const Duplicate> rows, IdType our_type, IdType their_type) {
  return {array_of_ids(rows, our_type, &Duplicate::id),
          array_of_ids(rows, their_type, &Duplicate::kept),
          array_of<double>(rows, &Duplicate::distance)};
}

// `call(index, arguments...)` picks among the library's four overloads.
template <class Row, class Call>
nb::object compare(const Handle& handle, const Handle* other, const SearchOptions& options,
                   nb::handle receive, const Call& call) {
  const IndexLease ours = handle.lease();
  const IndexLease theirs = (other ? *other : handle).lease();
  const IdType our_type = ours.layout().id_type;
  const IdType their_type = theirs.layout().id_type;
  const auto run = [&](const auto&... callback) {
    return ours.use([&](const Index& index) {
      return other ? call(index, std::as_const(*theirs.shared()), options, callback...)
                   : call(index, options, callback...);
    });
  };
  const auto to_python = [&](std::span<const Row> rows) {
    return nb::cast(columns_of(rows, our_type, their_type));
  };
  if (receive.is_none()) return to_python(run());
  run(std::function(
      [&](std::span<const Row> part) { with_gil([&] { receive(to_python(part)); }); }));
  return nb::none();
}

nb::object join(const Handle& handle, const Handle* other, std::optional<std::int64_t> k,
                std::optional<double> radius, std::optional<double> similarity,
                std::optional<double> recall, bool exact, std::optional<std::int64_t> probes,
                nb::handle where, nb::handle other_where, nb::handle receive, nb::handle progress) {
  SearchOptions options =
      to_search_options(k, radius, similarity, recall, exact, probes, where, progress);
  options.other_where = to_where(other_where);
  return compare<Pair>(handle, other, options, receive,
                       [](const Index& index, const auto&... rest) { return index.join(rest...); });
}

nb::object dedup(const Handle& handle, std::optional<double> radius,
                 std::optional<double> similarity, const Handle* against,
                 std::optional<double> recall, bool exact, std::optional<std::int64_t> probes,
                 nb::handle where, nb::handle other_where, nb::handle receive,
                 nb::handle progress) {
  SearchOptions options =
      to_search_options({}, radius, similarity, recall, exact, probes, where, progress);
  options.other_where = to_where(other_where);
  return compare<Duplicate>(
      handle, against, options, receive,
      [](const Index& index, const auto&... rest) { return index.dedup(rest...); });
}

template <class Row>
void bind_columns(nb::module_& module, const char* name, const char* ours, const char* theirs,
                  const char* help) {
  using Type = Columns<Row>;
  nb::class_<Type>(module, name, help)
      .def_ro(ours, &Type::ours)
      .def_ro(theirs, &Type::theirs)
      .def_ro("distances", &Type::distances)
      .def("__len__", [](const Type& columns) { return nb::len(columns.distances); })
      .def("__repr__", [=](const Type& columns) {
        return nb::str("{}({}={!r}, {}={!r}, distances={!r})")
            .format(name, ours, columns.ours, theirs, columns.theirs, columns.distances);
      });
}

}  // namespace

void bind_joining(nb::module_& module, nb::class_<Handle>& type) {
  bind_columns<Pair>(module, "Pairs", "left", "right",
                     "The pairs of a join, by left, distance and right.");
  bind_columns<Duplicate>(module, "Duplicates", "ids", "kept",
                          "The items to drop, by id, each with the one that it gives way to.");
  type.def("join", &join, "other"_a = nb::none(), nb::kw_only(), "k"_a = nb::none(),
           "radius"_a = nb::none(), "similarity"_a = nb::none(), "recall"_a = nb::none(),
           "exact"_a = false, "probes"_a = nb::none(), "where"_a = nb::none(),
           "other_where"_a = nb::none(), "receive"_a = nb::none(), "progress"_a = nb::none(),
           "Pairs each item with its neighbours, here or in `other`.")
      .def("dedup", &dedup, nb::kw_only(), "radius"_a = nb::none(), "similarity"_a = nb::none(),
           "against"_a = nb::none(), "recall"_a = nb::none(), "exact"_a = false,
           "probes"_a = nb::none(), "where"_a = nb::none(), "other_where"_a = nb::none(),
           "receive"_a = nb::none(), "progress"_a = nb::none(),
           "The items that lie so near to an earlier kept one, or to one of `against`.");
}

}  // namespace nearstone::python
