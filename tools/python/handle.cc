// An open index as Python holds it: the native base of nearstone.Index.
#include "handle.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arguments.h"
#include "arrays.h"
#include "documents.h"
#include "joining.h"
#include "searching.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;

bool contains(const Handle& handle, nb::handle object) {
  Id id;
  try {
    id = to_id(object);
  } catch (const Error&) {
    return false;  // As for a dict, what cannot be a key is simply not there.
  }
  return handle.use([&](const Index& index) { return index.contains(id); });
}

nb::object stored_value(const Handle& handle, nb::handle object) {
  const Id id = to_id(object);
  const auto item = handle.use([&](const Index& index) { return index.get(id); });
  if (!item) return nb::none();
  const ValueType type = handle.layout().type;
  return is_document(type) ? document_of(*item, type) : array_of<double>(item->vector);
}

template <class... Fields>
nb::object record(Fields&&... fields) {
  return nb::handle(&PyDict_Type)(std::forward<Fields>(fields)...);
}

nb::object describe(const Handle& handle) {
  const Info info = handle.use(std::mem_fn(&Index::info));
  nb::object facts = record("count"_a = info.count, "kind"_a = name_of(info.kind),
                            "metric"_a = name_of(info.metric), "dimensions"_a = info.dimensions,
                            "type"_a = name_of(info.type), "id_type"_a = name_of(info.id_type),
                            "bytes"_a = info.bytes, "format"_a = info.format, "simd"_a = info.simd,
                            "direct_io"_a = info.direct_io);
  if (info.p) facts["p"] = *info.p;
  if (info.shingle) facts["shingle"] = name_of(*info.shingle);
  if (info.tables) facts["tables"] = *info.tables;
  if (info.hashes) facts["hashes"] = *info.hashes;
  if (info.bin_width) facts["bin_width"] = *info.bin_width;
  if (info.family) {
    facts["family"] = name_of(*info.family);
    facts["buckets"] = info.buckets;
  }
  if (info.split_rule) {
    facts["split_rule"] = name_of(*info.split_rule);
    facts["leaves"] = info.leaves;
    facts["depth"] = info.depth;
  }
  return facts;
}

nb::object totals(const Handle& handle) {
  const Stats stats = handle.use(std::mem_fn(&Index::stats));
  return record("queries"_a = stats.queries, "pages_read"_a = stats.pages_read,
                "bytes_read"_a = stats.bytes_read, "distances"_a = stats.distances);
}

nb::list measure_recall(const Handle& handle, nb::handle queries, std::int64_t k,
                        std::vector<double> targets, nb::handle progress) {
  const OptionalQueries whole(queries, handle.layout());
  const RecallOptions options{to_count("k", k), std::move(targets), watch(progress)};
  const auto measure = [&](const Index& index) { return index.recall(whole.rows(), options); };
  nb::list rows;
  for (const RecallMeasurement& row : handle.use(measure)) {
    rows.append(record("target"_a = row.target, "recall"_a = row.recall,
                       "queries_per_second"_a = row.queries_per_second));
  }
  return rows;
}

bool dump(const Handle& handle, nb::handle file) {
  const nb::object target =
      file.is_none() ? nb::module_::import_("sys").attr("stdout") : nb::borrow(file);
  return handle.use([&](const Index& index) {
    TextFile out(target);
    const bool sound = index.dump(out);
    out.flush();
    return sound;
  });
}

}  // namespace

Handle::Handle(const std::filesystem::path& folder, const OpenOptions& options) {
  without_gil([&] {
    index_ = std::make_shared<const Index>(Index::open(folder, options));
    const Info info = index_->info();
    id_type_ = info.id_type;
    layout_ = {info.type, info.dimensions};
  });
}

void Handle::close() {
  auto closing = std::move(index_);
  without_gil([&] { closing.reset(); });
}

void bind_handle(nb::module_& module) {
  nb::class_<Handle> type(module, "Handle");
  bind_searching(type);
  bind_joining(module, type);
  type.def(nb::init<const std::filesystem::path&, const OpenOptions&>())
      .def("info", &describe, "The settings and the size of the index.")
      .def("stats", &totals, "Totals since the index was opened.")
      .def("recall", &measure_recall, "queries"_a = nb::none(), nb::kw_only(), "k"_a = default_k,
           "targets"_a = RecallOptions().targets, "progress"_a = nb::none(),
           "Measures recall and speed against exact search, by default with stored items.")
      .def("dump", &dump, "file"_a = nb::none(),
           "Writes the stored structure as text, and returns whether it is sound.")
      .def("close", &Handle::close, "Searches that are under way finish; later ones raise.")
      .def("_value", &stored_value, "id"_a.none())
      .def("__contains__", &contains, "id"_a.none())
      .def("__len__", [](const Handle& handle) { return handle.use(std::mem_fn(&Index::size)); });
}

}  // namespace nearstone::python
