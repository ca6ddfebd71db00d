// The calls that work on a whole index, through a handle or by its folder.
#include "maintaining.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <string>
#include <vector>

#include "arguments.h"
#include "arrays.h"
#include "queries.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;

template <class... Fields>
nb::object report(const char* name, const Fields&... fields) {
  return nb::module_::import_("nearstone._reports").attr(name)(fields...);
}

nb::list messages(const std::vector<std::string>& damage) {
  nb::list all;
  for (const std::string& message : damage) all.append(decoded(message));
  return all;
}

nb::object report_of(const Footprint& size) {
  return report("Footprint", size.count, size.bytes, size.buckets, size.leaves);
}

nb::object report_of(const CompactSummary& summary) {
  return report("CompactSummary", report_of(summary.before), report_of(summary.after),
                summary.dropped, messages(summary.damage));
}

nb::object report_of(const Verdict& verdict) {
  return report("Verdict", verdict.count, verdict.bytes, messages(verdict.damage),
                verdict.items_are_intact);
}

CompactOptions compact_options(const Settings& settings, bool salvage, nb::handle on_dropped,
                               nb::handle progress) {
  CompactOptions options{.settings = settings, .salvage = salvage, .progress = watch(progress)};
  if (on_dropped.is_none()) return options;
  options.on_dropped = [on_dropped](const Id& id) {
    with_gil([&] {
      id.type() == IdType::string ? on_dropped(decoded(id.text())) : on_dropped(id.number());
    });
  };
  return options;
}

nb::object compact_open(Handle& handle, const Settings& settings, bool salvage,
                        nb::handle on_dropped, nb::handle progress) {
  const CompactOptions options = compact_options(settings, salvage, on_dropped, progress);
  return report_of(
      handle.lease_to_write().use([&](Index& index) { return index.compact(options); }));
}

nb::object compact_folder(const Path& folder, const OpenOptions& resources,
                          const Settings& settings, bool salvage, nb::handle on_dropped,
                          nb::handle progress) {
  const CompactOptions options = compact_options(settings, salvage, on_dropped, progress);
  return report_of(without_gil([&] { return compact(folder, options, resources); }));
}

nb::object verify_open(const Handle& handle, nb::handle progress) {
  const ProgressCallback watcher = watch(progress);
  return report_of(handle.use([&](const Index& index) { return index.verify(watcher); }));
}

nb::object verify_folder(const Path& folder, const OpenOptions& options, nb::handle progress) {
  const ProgressCallback watcher = watch(progress);
  return report_of(without_gil([&] { return verify(folder, options, watcher); }));
}

void calibrate_open(Handle& handle, nb::handle queries, nb::handle progress,
                    const nb::kwargs& columns) {
  const IndexLease index = handle.lease_to_write();
  const OptionalQueries whole(queries, index.layout(), {&handle, columns});
  const ProgressCallback watcher = watch(progress);
  index.use([&](Index& open) { open.calibrate(whole.rows(), watcher); });
}

std::uint64_t backup(const Handle& handle, const Path& folder, bool force, nb::handle progress) {
  const ProgressCallback watcher = watch(progress);
  return handle.use([&](const Index& index) { return index.backup(folder, force, watcher); });
}

// Returns the number of items that gave way to another with the same id.
std::uint64_t merge_folders(const Path& folder, const std::vector<Path>& sources,
                            std::string_view on_clash, const Settings& settings,
                            const OpenOptions& resources, bool force, nb::handle progress) {
  const MergeOptions options{parse<Clash>(on_clash), settings};
  const BuildOptions building = to_build_options(resources, force, progress);
  return without_gil([&] { return merge(folder, sources, options, building); }).replaced;
}

}  // namespace

void bind_maintaining(nb::module_& module, nb::class_<Handle>& type) {
  module
      .def("compact", &compact_folder, "folder"_a, "options"_a, "settings"_a, "salvage"_a,
           "on_dropped"_a.none(), "progress"_a.none())
      .def("verify", &verify_folder, "folder"_a, "options"_a, "progress"_a.none())
      .def("merge", &merge_folders, "folder"_a, "sources"_a, "on_clash"_a, "settings"_a,
           "options"_a, "force"_a, "progress"_a.none());
  type.def("_compact", &compact_open, "settings"_a, "salvage"_a, "on_dropped"_a.none(),
           "progress"_a.none())
      .def("verify", &verify_open, nb::kw_only(), "progress"_a = nb::none(),
           "Reads all of the index, and checks every checksum and that its parts agree.")
      .def("calibrate", &calibrate_open, "queries"_a = nb::none(), nb::kw_only(),
           "progress"_a = nb::none(), "columns"_a,
           "Makes `recall` hold for queries like these, or else like the stored items.")
      .def("backup", &backup, "folder"_a, nb::kw_only(), "force"_a = false,
           "progress"_a = nb::none(),
           "Copies the state that this handle sees into a new index, and returns its bytes.");
}

}  // namespace nearstone::python
