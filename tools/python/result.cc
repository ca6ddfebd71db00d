// The answers to searches and boxes, which become NumPy arrays when first asked for.
#include "result.h"

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "arrays.h"

namespace nearstone::python {
namespace {

template <class Element>
std::vector<Element> concatenated(std::span<const Results> pieces,
                                  std::span<Element> Results::*column) {
  std::size_t length = 0;
  for (const Results& piece : pieces) length += (piece.*column).size();
  std::vector<Element> all;
  all.reserve(length);
  for (const Results& piece : pieces) {
    all.insert(all.end(), (piece.*column).begin(), (piece.*column).end());
  }
  return all;
}

nb::str described(nb::handle attributes) {
  return nb::str(nb::len(attributes) > 0 ? ", attributes={!r}" : "").format(attributes);
}

}  // namespace

Results joined(std::span<const Results> pieces) {
  if (pieces.size() == 1) return pieces.front();
  struct Columns {
    std::vector<std::uint64_t> offsets, numbers;
    std::vector<std::string> texts;
    std::vector<double> distances;
    std::vector<Attributes> attributes;
  };
  const auto all = std::make_shared<Columns>(Columns{{0},
                                                     concatenated(pieces, &Results::numbers),
                                                     concatenated(pieces, &Results::texts),
                                                     concatenated(pieces, &Results::distances),
                                                     concatenated(pieces, &Results::attributes)});
  if (!all->numbers.empty() && !all->texts.empty()) {
    throw Error(Errc::invalid_argument,
                "the index was replaced by one with other ids during the search; search again");
  }
  for (const Results& piece : pieces) {
    const std::uint64_t earlier_hits = all->offsets.back();
    for (std::size_t query = 0; query < piece.size(); ++query) {
      all->offsets.push_back(earlier_hits + piece.offsets[query + 1]);
    }
  }
  return {all->offsets, all->numbers, all->texts, all->distances, {}, all->attributes, all};
}

Answers::Answers(Answering call, Results columns)
    : id_type_(call.id_type), shown_(std::move(call.shown)), columns_(std::move(columns)) {
  if (!columns_.numbers.empty()) id_type_ = IdType::uint64;
  if (!columns_.texts.empty()) id_type_ = IdType::string;
}

template <class Element>
nb::object Answers::view(std::span<Element> column, std::optional<std::size_t> width) {
  // Not this object itself, which would make a cycle with the arrays that it remembers.
  if (!made_.owner) {
    using Memory = std::shared_ptr<void>;
    made_.owner = nb::capsule(new Memory(columns_.memory),
                              [](void* memory) noexcept { delete static_cast<Memory*>(memory); });
  }
  return array_over(column, width, made_.owner);
}

nb::object Answers::flat_ids() {
  if (hits_) return array_of_ids(*hits_, id_type_, &Hit::id);
  if (id_type_ == IdType::string) return array_of<PyObject*>(columns_.texts, new_string);
  return view(columns_.numbers);
}

nb::dict Answers::flat_attributes() {
  if (!shown_) return {};
  const std::size_t hits = hits_ ? hits_->size() : columns_.numbers.size() + columns_.texts.size();
  // There is no column if "*" was asked of an index without attributes.
  const Attributes none;
  return attribute_arrays(*shown_, hits, [&](std::size_t hit) -> const Attributes& {
    if (hits_) return (*hits_)[hit].attributes;
    return hit < columns_.attributes.size() ? columns_.attributes[hit] : none;
  });
}

nb::object Answers::counts() {
  if (!made_.counts) made_.counts = nb::module_::import_("numpy").attr("diff")(offsets());
  return made_.counts;
}

nb::object Answers::offsets() {
  if (made_.offsets) return made_.offsets;
  if (hits_) return made_.offsets = array_of<std::int64_t>(std::array{0UL, hits_->size()});
  if (columns_.offsets.empty()) return made_.offsets = array_of<std::int64_t>(std::array{0});
  // Signed, since NumPy makes floats of sums that mix uint64 with other integers.
  auto* start = reinterpret_cast<std::int64_t*>(columns_.offsets.data());
  return made_.offsets = view(std::span(start, columns_.offsets.size()));
}

nb::object Result::ids() {
  if (made_.ids) return made_.ids;
  return made_.ids = shaped(flat_ids(), nb::none());
}

nb::object Result::distances() {
  if (made_.values) return made_.values;
  if (hits_) return made_.values = array_of<double>(*hits_, &Hit::distance);
  const nb::float_ infinity(std::numeric_limits<double>::infinity());
  return made_.values = shaped(view(columns_.distances), infinity);
}

nb::object Result::attributes() {
  if (made_.attributes) return made_.attributes;
  nb::dict arrays;
  for (const auto [name, flat] : flat_attributes()) {
    arrays[name] = shaped(nb::borrow(flat), nb::none());
  }
  return made_.attributes = std::move(arrays);
}

nb::object Result::shaped(nb::object flat, nb::handle padding) {
  if (!width_) return flat;
  if (columns_.distances.size() == columns_.size() * *width_) {
    return flat.attr("reshape")(columns_.size(), *width_);
  }
  const nb::object into_rows = nb::module_::import_("nearstone._rows").attr("into_rows");
  return into_rows(flat, counts(), *width_, padding);
}

nb::object BoxResult::ids() {
  if (!made_.ids) made_.ids = flat_ids();
  return made_.ids;
}

nb::object BoxResult::vectors() {
  if (!made_.values) made_.values = view(columns_.vectors, dimensions_);
  return made_.values;
}

nb::object BoxResult::attributes() {
  if (!made_.attributes) made_.attributes = flat_attributes();
  return made_.attributes;
}

void bind_results(nb::module_& module) {
  constexpr const char* attributes_help = "For each name in `show`, an array shaped like `ids`.";
  constexpr const char* ids_help = "uint64, or Python strings.";
  nb::class_<Answers>(module, "Answers")
      .def_prop_ro("counts", &Answers::counts, "The number of hits of each query.")
      .def_prop_ro("offsets", &Answers::offsets, "Where each query's hits start in flat arrays.");
  nb::class_<Result, Answers>(module, "Result", "The hits of a search, nearest first.")
      .def_prop_ro("ids", &Result::ids, ids_help)
      .def_prop_ro("distances", &Result::distances, "The exact distances, as float64.")
      .def_prop_ro("attributes", &Result::attributes, attributes_help)
      .def("__repr__", [](Result& result) {
        return nb::str("Result(ids={!r}, distances={!r}{})")
            .format(result.ids(), result.distances(), described(result.attributes()));
      });
  nb::class_<BoxResult, Answers>(module, "BoxResult", "The items in boxes, by id within each.")
      .def_prop_ro("ids", &BoxResult::ids, ids_help)
      .def_prop_ro("vectors", &BoxResult::vectors, "A row of float64 for each item.")
      .def_prop_ro("attributes", &BoxResult::attributes, attributes_help)
      .def("__repr__", [](BoxResult& result) {
        return nb::str("BoxResult(ids={!r}, vectors={!r}{})")
            .format(result.ids(), result.vectors(), described(result.attributes()));
      });
}

}  // namespace nearstone::python
