// The hits of a search, which become NumPy arrays when first asked for.
#include "result.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "arrays.h"

namespace nearstone::python {
namespace {

template <class Element, class Range, class Projection>
nb::object array_of(const Range& range, Projection projection) {
  NewArray<Element> made(range.size());
  std::ranges::transform(range, made.values.begin(), projection);
  return std::move(made.array);
}

}  // namespace

void Result::add_query(std::span<const Hit> hits) {
  hits_.insert(hits_.end(), hits.begin(), hits.end());
  offsets_.push_back(hits_.size());
}

nb::object Result::ids() {
  if (made_.ids) return made_.ids;
  if (id_type_ == IdType::string) {
    const auto text = [](const Hit& hit) { return nb::cast(hit.id.text()).release().ptr(); };
    return made_.ids = shaped(array_of<PyObject*>(hits_, text), nb::none());
  }
  const auto number = [](const Hit& hit) { return hit.id.number(); };
  return made_.ids = shaped(array_of<std::uint64_t>(hits_, number), nb::int_(0));
}

nb::object Result::distances() {
  if (made_.distances) return made_.distances;
  const nb::float_ infinity(std::numeric_limits<double>::infinity());
  return made_.distances = shaped(array_of<double>(hits_, &Hit::distance), infinity);
}

nb::object Result::counts() {
  if (!made_.counts) made_.counts = nb::module_::import_("numpy").attr("diff")(offsets());
  return made_.counts;
}

nb::object Result::offsets() {
  if (offsets_.empty()) offsets_ = {0, hits_.size()};
  if (!made_.offsets) made_.offsets = array_of<std::int64_t>(offsets_, std::identity());
  return made_.offsets;
}

nb::object Result::shaped(nb::object flat, nb::handle padding) {
  if (!width_) return flat;
  const nb::object into_rows = nb::module_::import_("nearstone._rows").attr("into_rows");
  return into_rows(flat, counts(), *width_, padding);
}

void Result::bind(nb::module_& module) {
  nb::class_<Result>(module, "Result", "The hits of a search, nearest first.")
      .def_prop_ro("ids", &Result::ids, "uint64, or Python strings.")
      .def_prop_ro("distances", &Result::distances, "The exact distances, as float64.")
      .def_prop_ro("counts", &Result::counts, "The number of hits of each query.")
      .def_prop_ro("offsets", &Result::offsets, "Where each query's hits start in flat arrays.")
      .def("__repr__", [](Result& result) {
        return nb::str("Result(ids={!r}, distances={!r})").format(result.ids(), result.distances());
      });
}

}  // namespace nearstone::python
