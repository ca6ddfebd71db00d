// nearstone build: streams files into a new index.
#include <fmt/core.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "interrupt.h"
#include "nearstone/builder.h"
#include "output/progress_bar.h"
#include "words.h"

namespace nearstone::cli {
namespace {

std::string readable_size(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes) / 1024;
  for (const std::string_view unit : {"KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.1f} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} TiB", size);
}

// Said as soon as the first rows are read, so that a long build can be stopped if it is wrong.
void tell_roles(const Request& request, const Schema& schema) {
  const Mapping mapping = schema.mapping.value_or(Mapping{});
  if (schema.id_type && (mapping.id || request.input.ids_file)) {
    tell(request,
         fmt::format("Ids: {} ({})", mapping.id ? "column " + *mapping.id : *request.input.ids_file,
                     name_of(*schema.id_type)));
  } else {
    tell(request, "Ids: row numbers, from 0");
  }
  if (schema.geographic) {
    const bool by_column = mapping.values.size() == 2;
    tell(request, "Vector: " + (by_column ? describe_values(mapping) : "latitude, then longitude"));
    return;
  }
  const std::string origin = mapping.values.empty() ? "" : " from " + listed(mapping.values);
  tell(request,
       fmt::format("Vector: {}{}", counted(schema.dimensions.value_or(0), "value"), origin));
}

// Only the finished index knows what the defaults came to.
std::string describe_structure(const Request& request) {
  const Info info = Index::open(request.index, request.open).info();
  std::string text = fmt::format("Kind: {}", name_of(info.kind));
  if (info.family) text += fmt::format(", family {}", name_of(*info.family));
  if (info.split_rule) text += fmt::format(", split rule {}", name_of(*info.split_rule));
  return fmt::format("{}, storing {}", text, name_of(info.type));
}

void tell_outcome(const Request& request, const Schema& schema, const BuildSummary& summary,
                  double seconds) {
  for (const std::string& remark : schema.remarks) tell(request, remark);
  if (!schema.unused_fields.empty()) tell(request, "Not stored: " + listed(schema.unused_fields));
  if (summary.replaced > 0) {
    tell(request,
         fmt::format("Replaced: {} whose id came again", counted(summary.replaced, "row")));
  }
  tell(request, describe_structure(request));
  tell(request, fmt::format("Built {}: {}, {}, {}, in {:.1f} s", request.index,
                            counted(summary.count, "item"), name_of(request.settings.metric),
                            readable_size(summary.bytes), seconds));
}

Settings settings_for(const Request& request, const Inputs& inputs) {
  const Schema& schema = inputs.schema();
  if (!schema.dimensions) {
    Place{listed(request.files)}.fail(
        "there are no rows; to build an empty index, pass --dimensions");
  }
  Settings settings = request.settings;
  settings.dimensions = schema.dimensions;
  settings.id_type = schema.id_type;
  if (schema.mapping) settings.mapping = encode(*schema.mapping);
  return settings;
}

}  // namespace

void run_build(const Request& request) {
  defer_interrupts();
  const Stopwatch stopwatch;
  Inputs inputs(request.files, {.options = request.input,
                                .geographic = request.settings.metric == Metric::haversine,
                                .dimensions = request.settings.dimensions});
  const Batch* batch = inputs.next();

  ProgressBar bar(!request.quiet);
  bool reading = true;  // Then only the files know how much is left.
  const auto progress = [&](const Progress& library) {
    bar.show(reading ? inputs.progress("reading") : library);
    return !interrupted();
  };
  Builder builder(request.index, settings_for(request, inputs),
                  {.memory = request.open.memory,
                   .threads = request.open.threads,
                   .direct_io = request.open.direct_io,
                   .force = request.force,
                   .progress = progress});
  tell_roles(request, inputs.schema());
  for (std::uint64_t rows = 0; batch != nullptr; batch = inputs.next()) {
    progress({});
    batch->with_places([&] { builder.add(batch->matrix(), batch->ids); }, rows);
    rows += batch->rows();
  }
  // An index without rows still gets the type of its empty array.
  builder.add(Matrix(nullptr, inputs.value_type(), 0, inputs.schema().dimensions.value_or(0)));
  reading = false;
  stop_if_interrupted();
  const BuildSummary summary = builder.finish();
  bar.erase();
  if (!request.quiet) tell_outcome(request, inputs.schema(), summary, stopwatch.seconds());
  report_stats(request, {});
}

}  // namespace nearstone::cli
