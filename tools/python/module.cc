// The entry point of nearstone._core, with the calls that need no open index.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "additions.h"
#include "arguments.h"
#include "arrays.h"
#include "arrow_stream.h"
#include "attribute_values.h"
#include "converted.h"
#include "errors.h"
#include "gil.h"
#include "handle.h"
#include "nearstone/nearstone.h"
#include "queries.h"
#include "result.h"
#include "tables.h"

namespace nearstone::python {
namespace {

using namespace nb::literals;
using Name = std::optional<std::string_view>;

template <class Enum>
std::optional<Enum> parse_if_given(Name name) {
  if (!name) return std::nullopt;
  return parse<Enum>(*name);
}

Settings make_settings(std::optional<std::int64_t> dimensions, Name metric, std::optional<double> p,
                       Name type, Name id_type, Name kind, Name family, Name split_rule,
                       Name shingle, std::optional<std::int64_t> tables,
                       std::optional<std::int64_t> hashes, std::optional<double> bin_width,
                       std::uint64_t seed) {
  return {.dimensions = to_count("dimensions", dimensions),
          .metric = parse_if_given<Metric>(metric),
          .p = p,
          .type = parse_if_given<ValueType>(type),
          .id_type = parse_if_given<IdType>(id_type),
          .kind = parse_if_given<Kind>(kind),
          .family = parse_if_given<Family>(family),
          .split_rule = parse_if_given<SplitRule>(split_rule),
          .shingle = shingle ? std::optional(parse_shingle(*shingle)) : std::nullopt,
          .tables = to_count("tables", tables),
          .hashes = to_count("hashes", hashes),
          .bin_width = bin_width,
          .seed = seed};
}

// As much as the settings say about the rows, by the names of _forms.py.
const char* form_of_rows(const Settings& settings) {
  if (settings.type) return form_of(*settings.type);
  if (settings.shingle) return "text";
  const auto metric = settings.metric;
  const auto family = settings.family;
  if (metric == Metric::weighted_jaccard) return "weighted_jaccard";
  if (metric == Metric::hamming || (!metric && family == Family::bits)) return "bits";
  if (metric == Metric::jaccard || (!metric && family == Family::minhash)) return "jaccard";
  const bool dense = metric || family || settings.split_rule || settings.kind == Kind::kdtree;
  return dense ? "vector" : "any";
}

OpenOptions make_options(nb::handle memory, std::int64_t threads, bool direct_io, bool preload,
                         bool writable, bool sync, std::optional<double> refresh_interval) {
  return {.memory = to_bytes(memory),
          .threads = to_count("threads", threads),
          .direct_io = direct_io,
          .preload = preload,
          .writable = writable,
          .sync = sync,
          .refresh_interval = to_interval("refresh_interval", refresh_interval)};
}

// The builder never becomes a Python object, so a failure removes its files at once, even while
// a traceback is kept. Returns the number of rows that were replaced.
std::uint64_t build(const std::filesystem::path& folder, nb::handle pieces, nb::handle tables,
                    const Settings& settings, const OpenOptions& resources, bool force,
                    nb::handle progress) {
  const BuildOptions options = to_build_options(resources, force, progress);
  Builder builder = without_gil([&] { return Builder(folder, settings, options); });
  for_each_piece(pieces,
                 [&](const auto&... piece) { without_gil([&] { builder.add(piece...); }); });
  builder.set_mapping(new_mapping_of(tables));
  return without_gil([&] { return builder.finish(); }).replaced;
}

void bind(nb::module_& module) {
  import_numpy();
  import_datetime();
  translate_errors();
  // A daemon thread or a forked child may well hold an index when Python exits.
  nb::set_leak_warnings(false);
  module.attr("version") = version();
  module.attr("default_memory") = default_memory;
  nb::class_<Settings>(module, "Settings")
      .def(nb::new_(&make_settings), nb::kw_only(), "dimensions"_a = nb::none(),
           "metric"_a = nb::none(), "p"_a = nb::none(), "type"_a = nb::none(),
           "id_type"_a = nb::none(), "kind"_a = nb::none(), "family"_a = nb::none(),
           "split_rule"_a = nb::none(), "shingle"_a = nb::none(), "tables"_a = nb::none(),
           "hashes"_a = nb::none(), "bin_width"_a = nb::none(), "seed"_a = Settings().seed)
      .def_prop_ro("rows", &form_of_rows);
  nb::class_<OpenOptions>(module, "OpenOptions")
      .def(nb::new_(&make_options), "memory"_a, "threads"_a, "direct_io"_a, nb::kw_only(),
           "preload"_a = false, "writable"_a = false, "sync"_a = true,
           "refresh_interval"_a = nb::none());
  module.def("build", &build, "folder"_a, "pieces"_a, "tables"_a, "settings"_a, "options"_a,
             "force"_a, "progress"_a.none());
  bind_converted(module);
  bind_arrow_stream(module);
  bind_tables(module);
  bind_results(module);
  bind_handle(module);
}

}  // namespace
}  // namespace nearstone::python

NB_MODULE(_core, module) { nearstone::python::bind(module); }
