// The calls that look inside an open index: its items, its settings and its recall.
#include "inspecting.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "arguments.h"
#include "arrays.h"
#include "attribute_arrays.h"
#include "attribute_values.h"
#include "documents.h"
#include "formats/export_file.h"
#include "mapping/mapping.h"
#include "mapping/words.h"
#include "queries.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;
using Path = std::optional<std::filesystem::path>;

bool contains(const Handle& handle, nb::handle object) {
  Id id;
  try {
    id = to_id(object);
  } catch (const Error&) {
    return false;  // As for a dict, what cannot be a key is simply not there.
  }
  return handle.use([&](const Index& index) { return index.contains(id); });
}

nb::object in_stored_type(nb::handle doubles, ValueType type) {
  return doubles.attr("astype")(type == ValueType::bits ? "bool" : name_of(type));
}

// The value, or with `show` a tuple of it and a dict.
nb::object stored_item(const Handle& handle, nb::handle object, nb::handle show) {
  const Id id = to_id(object);
  const std::vector<std::string> names = to_names("show", show);
  const IndexLease lease = handle.lease();
  const auto [item, layout] = lease.read_with_layout([&](const Index& index) {
    if (!names.empty()) static_cast<void>(index.attributes_of({}, names));  // It checks the names.
    return index.get(id);
  });
  if (!item) return nb::none();
  nb::object value = is_document(layout.type)
                         ? document_of(*item, layout.type)
                         : in_stored_type(array_of<double>(item->vector), layout.type);
  if (show.is_none()) return value;
  return nb::make_tuple(value, shown_of({names, lease.attributes()}, item->attributes));
}

// A matrix, or a list of texts, sets or dicts.
nb::object values_of(std::span<const Item> items, Layout layout) {
  if (is_document(layout.type)) {
    nb::list documents;
    for (const Item& item : items) documents.append(document_of(item, layout.type));
    return documents;
  }
  const NewArray<double> all(items.size() * layout.dimensions);
  auto next = all.values.begin();
  for (const Item& item : items) next = std::ranges::copy(item.vector, next).out;
  return in_stored_type(all.array.attr("reshape")(items.size(), layout.dimensions), layout.type);
}

// An iterator of (ids, values, attributes).
class Export {
 public:
  static Export begin(Handle& handle, const Where& where) {
    const IndexLease index = handle.lease();
    auto [reader, layout] =
        index.read_with_layout([&](const Index& open) { return open.export_items(where); });
    return {handle.adopt("export", std::move(reader), index), layout};
  }

  nb::tuple next() {
    if (!exhausted_) {
      const std::vector<Item> items = reader_.lease().use(std::mem_fn(&ItemReader::next));
      if (!items.empty()) {
        nb::list attributes;
        for (const Item& item : items) attributes.append(dict_of(item.attributes));
        return nb::make_tuple(array_of_ids(items, layout_.id_type, &Item::id),
                              values_of(items, layout_), attributes);
      }
      exhausted_ = true;
      reader_.end();  // It would keep the files of its state on disk.
    }
    throw nb::stop_iteration();
  }

 private:
  Export(Dependent<ItemReader> reader, Layout layout)
      : reader_(std::move(reader)), layout_(layout) {}

  Dependent<ItemReader> reader_;
  Layout layout_;
  bool exhausted_ = false;
};

nb::object export_items(Handle& handle, const Path& path, nb::handle where,
                        const std::optional<std::string>& format, const Path& ids,
                        const Path& attributes_file, bool values_only, bool round, bool force,
                        nb::handle progress) {
  formats::ExportOptions options{format,      to_where(where), ids,   attributes_file,
                                 values_only, round,           force, watch(progress)};
  if (!path) {
    if (!format && !ids && !attributes_file && !values_only && !round) {
      return nb::cast(Export::begin(handle, options.where));
    }
    throw Error(Errc::invalid_argument, "without a path, export takes no option but where=");
  }
  const formats::ExportSummary summary = handle.use([&](const Index& index) {
    options.columns = mapping::columns_in(index.info().mapping);
    return formats::export_file(index, *path, options);
  });
  if (summary.altered_texts > 0) {
    nb::module_::import_("warnings")
        .attr("warn")(mapping::counted(summary.altered_texts, "cell") +
                      " got an apostrophe before a formula, or control characters spelled out; "
                      "JSON Lines carries all text unchanged");
  }
  return nb::int_(summary.count);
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
  nb::dict types;
  for (const auto& [name, type] : info.attributes) types[nb::cast(name)] = name_of(type);
  facts["attributes"] = types;
  facts["mapping"] = decoded(info.mapping);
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
  const Stats stats = handle.stats();
  return record("queries"_a = stats.queries, "pages_read"_a = stats.pages_read,
                "bytes_read"_a = stats.bytes_read, "distances"_a = stats.distances);
}

nb::list measure_recall(const Handle& handle, nb::handle queries, std::int64_t k,
                        std::vector<double> targets, nb::handle where, nb::handle progress,
                        const nb::kwargs& columns) {
  const OptionalQueries whole(queries, handle.lease().layout(), {&handle, columns});
  const RecallOptions options{to_count("k", k), std::move(targets), to_where(where),
                              watch(progress)};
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
    const bool sound = index.dump(out.stream());
    out.stream().flush();
    return sound;
  });
}

}  // namespace

void bind_inspecting(nb::module_& module, nb::class_<Handle>& type) {
  nb::class_<Export>(module, "Export",
                     "The items of one state of an index, as (ids, values, attributes).")
      .def("__iter__", [](nb::handle self) { return self; })
      .def("__next__", &Export::next);
  type.def("info", &describe, "The settings and the size of the index.")
      .def("stats", &totals, "Totals since the index was opened.")
      .def("recall", &measure_recall, "queries"_a = nb::none(), nb::kw_only(), "k"_a = default_k,
           "targets"_a = RecallOptions().targets, "where"_a = nb::none(), "progress"_a = nb::none(),
           "columns"_a,
           "Measures recall and speed against exact search, by default with stored items.")
      .def("dump", &dump, "file"_a = nb::none(),
           "Writes the stored structure as text, and returns whether it is sound.")
      .def("export", &export_items, "path"_a = nb::none(), nb::kw_only(), "where"_a = nb::none(),
           "format"_a = nb::none(), "ids"_a = nb::none(), "attributes_file"_a = nb::none(),
           "values_only"_a = false, "round"_a = false, "force"_a = false, "progress"_a = nb::none(),
           "Iterates over the items, or writes them to `path` and returns their number.")
      .def("_no_values",
           [](const Handle& handle) { return values_of({}, handle.lease().layout()); })
      .def("_item", &stored_item, "id"_a.none(), "show"_a.none())
      .def("__contains__", &contains, "id"_a.none())
      .def("__len__", [](const Handle& handle) { return handle.use(std::mem_fn(&Index::size)); });
}

}  // namespace nearstone::python
