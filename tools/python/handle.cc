// An open index as Python holds it: the native base of nearstone.Index.
#include "handle.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>

#include "arguments.h"
#include "arrays.h"
#include "errors.h"
#include "gil.h"
#include "nearstone/index.h"
#include "result.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;

class Handle {
 public:
  Handle(const std::filesystem::path& folder, const OpenOptions& options) {
    without_gil([&] {
      index_ = std::make_shared<const Index>(Index::open(folder, options));
      id_type_ = index_->info().id_type;
    });
  }

  // Calls that are under way keep the index open, and the last of them closes it.
  void close() {
    auto closing = std::move(index_);
    without_gil([&] { closing.reset(); });
  }

  // Runs `work(index)` without the GIL. The GIL guards `index_` itself.
  template <class Work>
  auto use(const Work& work) const {
    const std::shared_ptr<const Index> index = index_;
    if (!index) throw Error(Errc::invalid_argument, "the index is closed; open it again");
    return without_gil([&] { return work(*index); });
  }

  Result search(nb::handle queries, nb::handle like, const SearchOptions& options) const {
    if (queries.is_none() == like.is_none()) {
      throw Error(Errc::invalid_argument, "search takes either queries or like=ID");
    }
    if (!like.is_none()) {
      const Id id = to_id(like);
      return {id_type_, use([&](const Index& index) { return index.search_like(id, options); })};
    }
    const auto view = view_in_place(queries);
    if (view && view->single) return search_one(view->rows.row(0), options);
    if (view) return search_batch(nb::make_tuple(queries), options);

    const nb::object prepared = nb::module_::import_("nearstone._input").attr("queries")(queries);
    if (const auto one = view_in_place(prepared)) return search_one(one->rows.row(0), options);
    return search_batch(prepared, options);
  }

 private:
  Result search_one(Vector query, const SearchOptions& options) const {
    return {id_type_, use([&](const Index& index) { return index.search(query, options); })};
  }

  Result search_batch(nb::handle pieces, const SearchOptions& options) const {
    std::optional<std::size_t> width;
    if (!options.radius && !options.similarity) {
      width = std::min<std::size_t>(options.k.value_or(default_k), use(std::mem_fn(&Index::size)));
    }
    Result result(id_type_, width);
    const auto receive = [&](std::size_t, std::span<const Hit> hits) { result.add_query(hits); };
    std::uint64_t first_row = 0;
    for (const nb::handle piece : pieces) {
      const Matrix rows = view_prepared(piece).rows;
      try {
        use([&](const Index& index) { index.search(rows, options, receive); });
      } catch (const Error& error) {
        if (!error.row()) throw;
        throw at_row(error, first_row + *error.row());
      }
      first_row += rows.rows;
    }
    return result;
  }

  std::shared_ptr<const Index> index_;
  IdType id_type_ = IdType::uint64;
};

Result search(const Handle& handle, nb::handle queries, std::optional<std::int64_t> k,
              std::optional<double> radius, std::optional<double> similarity,
              std::optional<double> recall, bool exact, std::optional<std::int64_t> probes,
              nb::handle like, nb::handle progress) {
  return handle.search(queries, like,
                       {.k = to_count("k", k),
                        .radius = radius,
                        .similarity = similarity,
                        .recall = recall,
                        .exact = exact,
                        .probes = to_count("probes", probes),
                        .progress = watch(progress)});
}

bool contains(const Handle& handle, nb::handle object) {
  Id id;
  try {
    id = to_id(object);
  } catch (const Error&) {
    return false;  // As for a dict, what cannot be a key is simply not there.
  }
  return handle.use([&](const Index& index) { return index.contains(id); });
}

nb::object stored_vector(const Handle& handle, nb::handle object) {
  const Id id = to_id(object);
  const auto item = handle.use([&](const Index& index) { return index.get(id); });
  if (!item) return nb::none();
  const NewArray<double> vector(item->vector.size());
  std::ranges::copy(item->vector, vector.values.begin());
  return vector.array;
}

template <class... Fields>
nb::object record(Fields&&... fields) {
  return nb::handle(&PyDict_Type)(std::forward<Fields>(fields)...);
}

nb::object describe(const Handle& handle) {
  const Info info = handle.use(std::mem_fn(&Index::info));
  return record("count"_a = info.count, "kind"_a = name_of(info.kind),
                "family"_a = name_of(info.family), "metric"_a = name_of(info.metric),
                "dimensions"_a = info.dimensions, "type"_a = name_of(info.type),
                "id_type"_a = name_of(info.id_type), "bytes"_a = info.bytes,
                "buckets"_a = info.buckets, "format"_a = info.format, "simd"_a = info.simd,
                "direct_io"_a = info.direct_io);
}

nb::object totals(const Handle& handle) {
  const Stats stats = handle.use(std::mem_fn(&Index::stats));
  return record("queries"_a = stats.queries, "pages_read"_a = stats.pages_read,
                "bytes_read"_a = stats.bytes_read, "distances"_a = stats.distances);
}

nb::list measure_recall(const Handle& handle, nb::handle queries, std::int64_t k,
                        std::vector<double> targets, nb::handle progress) {
  const WholeQueries whole(queries);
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

void bind_handle(nb::module_& module) {
  nb::class_<Handle>(module, "Handle")
      .def(nb::init<const std::filesystem::path&, const OpenOptions&>())
      .def("search", &search, "queries"_a = nb::none(), "k"_a = nb::none(), nb::kw_only(),
           "radius"_a = nb::none(), "similarity"_a = nb::none(), "recall"_a = nb::none(),
           "exact"_a = false, "probes"_a = nb::none(), "like"_a = nb::none(),
           "progress"_a = nb::none(),
           "The neighbours of one vector, of each row of a matrix, or of the item `like`.")
      .def("info", &describe, "The settings and the size of the index.")
      .def("stats", &totals, "Totals since the index was opened.")
      .def("recall", &measure_recall, "queries"_a = nb::none(), nb::kw_only(), "k"_a = default_k,
           "targets"_a = RecallOptions().targets, "progress"_a = nb::none(),
           "Measures recall and speed against exact search, by default with stored items.")
      .def("dump", &dump, "file"_a = nb::none(),
           "Writes the stored structure as text, and returns whether it is sound.")
      .def("close", &Handle::close, "Searches that are under way finish; later ones raise.")
      .def("_vector", &stored_vector, "id"_a.none())
      .def("__contains__", &contains, "id"_a.none())
      .def("__len__", [](const Handle& handle) { return handle.use(std::mem_fn(&Index::size)); });
}

}  // namespace nearstone::python
