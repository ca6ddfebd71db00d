// The entry point of nearstone._core, with the calls that need no open index.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "arguments.h"
#include "arrays.h"
#include "errors.h"
#include "gil.h"
#include "handle.h"
#include "nearstone/nearstone.h"
#include "result.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;
using Name = std::optional<std::string_view>;

template <class Enum>
std::optional<Enum> parse_if_given(Name name) {
  if (!name) return std::nullopt;
  return parse<Enum>(*name);
}

Settings make_settings(std::optional<std::int64_t> dimensions, std::string_view metric,
                       std::optional<double> p, Name type, Name id_type, Name kind, Name family,
                       Name split_rule, std::uint64_t seed) {
  return {.dimensions = to_count("dimensions", dimensions),
          .metric = parse<Metric>(metric),
          .p = p,
          .type = parse_if_given<ValueType>(type),
          .id_type = parse_if_given<IdType>(id_type),
          .kind = parse_if_given<Kind>(kind),
          .family = parse_if_given<Family>(family),
          .split_rule = parse_if_given<SplitRule>(split_rule),
          .seed = seed};
}

OpenOptions make_options(nb::handle memory, std::int64_t threads, bool direct_io, bool preload) {
  return {to_bytes(memory), to_count("threads", threads), direct_io, preload};
}

// The builder never becomes a Python object, so a failure removes its files at once, even while
// a traceback is kept. Returns the number of rows that were replaced.
std::uint64_t build(const std::filesystem::path& folder, nb::handle pieces,
                    const Settings& settings, const OpenOptions& resources, bool force,
                    nb::handle progress) {
  const BuildOptions options{resources.memory, resources.threads, resources.direct_io, force,
                             watch(progress)};
  Builder builder = without_gil([&] { return Builder(folder, settings, options); });
  std::uint64_t first_row = 0;
  for (const nb::handle piece : pieces) {
    const nb::object given_ids = piece[0];
    const Matrix rows = view_prepared(piece[1]).rows;
    const auto ids = given_ids.is_none() ? std::vector<Id>() : to_ids(given_ids, first_row);
    without_gil([&] { builder.add(rows, ids); });
    first_row += rows.rows;
  }
  return without_gil([&] { return builder.finish(); }).replaced;
}

void calibrate_folder(const std::filesystem::path& folder, nb::handle queries,
                      const OpenOptions& options, nb::handle progress) {
  const OptionalQueries whole(queries);
  const ProgressCallback watcher = watch(progress);
  without_gil([&] { calibrate(folder, whole.rows(), options, watcher); });
}

void bind(nb::module_& module) {
  import_numpy();
  translate_errors();
  // A daemon thread or a forked child may well hold an index when Python exits.
  nb::set_leak_warnings(false);
  module.attr("version") = version();
  module.attr("default_memory") = default_memory;
  nb::class_<Settings>(module, "Settings").def(nb::new_(&make_settings));
  nb::class_<OpenOptions>(module, "OpenOptions").def(nb::new_(&make_options));
  module.def("build", &build, "folder"_a, "pieces"_a, "settings"_a, "options"_a, "force"_a,
             "progress"_a.none());
  module.def("calibrate", &calibrate_folder, "folder"_a, "queries"_a.none(), "options"_a,
             "progress"_a.none());
  bind_results(module);
  bind_handle(module);
}

}  // namespace
}  // namespace nearstone::python

NB_MODULE(_core, module) { nearstone::python::bind(module); }
