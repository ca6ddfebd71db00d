// nearstone build: streams files into a new index.
#include <fmt/core.h>

#include <algorithm>

#include "commands/commands.h"
#include "commands/common.h"
#include "commands/memory_part.h"
#include "input/value_types.h"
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

std::string describe_ids(const Request& request, const Schema& schema, const Mapping& mapping) {
  if (schema.has_path_ids) return "the files' paths";
  if (!schema.id_type || (!mapping.id && !request.input.ids_file)) return "row numbers, from 0";
  return fmt::format("{} ({})", mapping.id ? "column " + *mapping.id : *request.input.ids_file,
                     name_of(*schema.id_type));
}

std::string describe_value(const Schema& schema, const Mapping& mapping, const Matrix& first) {
  const std::string origin = mapping.values.empty() ? "" : " from " + listed(mapping.values);
  if (schema.type == ValueType::text) {
    if (origin.empty()) return schema.has_path_ids ? "Text: each file" : "Text: each line";
    return "Text:" + origin;
  }
  if (is_document(first.type)) {
    return (first.type == ValueType::set ? "Set: tokens" : "Weights: tokens") + origin;
  }
  if (schema.geographic()) {
    const bool by_column = mapping.values.size() == 2;
    return "Vector: " + (by_column ? describe_values(mapping, "") : "latitude, then longitude");
  }
  const std::string_view unit = first.type == ValueType::bits ? "bit" : "value";
  return fmt::format("Vector: {}{}", counted(first.dimensions, unit), origin);
}

// Said as soon as the first rows are read, so that a long build can be stopped if it is wrong.
void tell_roles(const Request& request, const Schema& schema, const Matrix& first) {
  const Mapping mapping = schema.mapping.value_or(Mapping{});
  tell(request, "Ids: " + describe_ids(request, schema, mapping));
  tell(request, describe_value(schema, mapping, first));
}

std::string describe_structure(const Info& info) {
  std::string text = fmt::format("Kind: {}", name_of(info.kind));
  if (info.family) text += fmt::format(", family {}", name_of(*info.family));
  if (info.tables) text += ", " + counted(*info.tables, "table");
  if (info.split_rule) text += fmt::format(", split rule {}", name_of(*info.split_rule));
  if (info.shingle) text += ", shingles of " + name_of(*info.shingle);
  if (info.type == ValueType::bits) return text + ", storing " + counted(info.dimensions, "bit");
  return fmt::format("{}, storing {}", text, name_of(info.type));
}

void tell_outcome(const Request& request, const Schema& schema, const BuildSummary& summary,
                  std::uint64_t empty_documents, double seconds) {
  for (const std::string& remark : schema.remarks) tell(request, remark);
  if (!schema.unused_fields.empty()) tell(request, "Not stored: " + listed(schema.unused_fields));
  if (empty_documents > 0) {
    tell(request,
         fmt::format("Empty: {}; all empty items are equal", counted(empty_documents, "row")));
  }
  if (summary.replaced > 0) {
    tell(request,
         fmt::format("Replaced: {} whose id came again", counted(summary.replaced, "row")));
  }
  const Info info = read_info(request);  // Only the finished index knows what the defaults came to.
  tell(request, describe_structure(info));
  tell(request, fmt::format("Built {}: {}, {}, {}, in {:.1f} s", request.index,
                            counted(summary.count, "item"), name_of(info.metric),
                            readable_size(summary.bytes), seconds));
}

Schema schema_for(const Request& request) {
  const Settings& settings = request.settings;
  return {.options = request.input,
          .metric = settings.family == Family::minhash ? settings.metric.value_or(Metric::jaccard)
                                                       : settings.metric,
          .type = implied_type(settings),
          .dimensions = settings.dimensions,
          .room = ReadingRoom(request.open.memory)};
}

Settings settings_for(const Request& request, const Schema& schema) {
  Settings settings = request.settings;
  settings.dimensions = schema.dimensions;
  settings.id_type = schema.id_type;
  if (schema.mapping) settings.mapping = encode(*schema.mapping);
  return settings;
}

// An empty file is often the trace of a failure, so an empty index has to be asked for.
void refuse_unknown_values(const Request& request, const Matrix& no_rows) {
  const std::optional<ValueType> stated = implied_type(request.settings);
  if (no_rows.dimensions > 0 || (stated && is_document(*stated))) return;
  Place{listed(request.files)}.fail(
      "there are no rows; to build an empty index, pass --dimensions, or --type text, set or "
      "weights");
}

std::uint64_t count_empty(const Batch& batch) {
  const std::string_view blanks = batch.type == ValueType::text ? " \t\r\n" : "";
  return std::ranges::count_if(batch.documents, [&](std::string_view document) {
    return document.find_first_not_of(blanks) == std::string_view::npos;
  });
}

// `batch` is the first of the inputs, if they have any.
void build(const Request& request, Inputs& inputs, const Batch* batch, std::size_t memory,
           const Stopwatch& stopwatch) {
  const Matrix first = batch != nullptr ? batch->matrix() : inputs.no_rows();
  ProgressBar bar(!request.quiet);
  bool reading = true;  // Then only the files know how much is left.
  const auto progress = [&](const Progress& library) {
    bar.show(reading ? inputs.progress("reading") : library);
    return !interrupted();
  };
  Builder builder(request.index, settings_for(request, inputs.schema()),
                  {.memory = memory,
                   .threads = request.open.threads,
                   .direct_io = request.open.direct_io,
                   .force = request.force,
                   .progress = progress});
  tell_roles(request, inputs.schema(), first);
  // An index without rows still gets the type of its empty array.
  if (batch == nullptr) builder.add(first);
  std::uint64_t empty_documents = 0;
  for (std::uint64_t rows = 0; batch != nullptr; batch = inputs.next()) {
    progress({});
    batch->with_places([&] { builder.add(batch->matrix(), batch->ids); }, rows);
    rows += batch->rows();
    empty_documents += count_empty(*batch);
  }
  reading = false;
  stop_if_interrupted();
  const BuildSummary summary = builder.finish();
  bar.erase();
  if (request.quiet) return;
  tell_outcome(request, inputs.schema(), summary, empty_documents, stopwatch.seconds());
}

}  // namespace

void run_build(const Request& request) {
  defer_interrupts();
  const Stopwatch stopwatch;
  Inputs inputs(request.files, schema_for(request));
  const Batch* batch = inputs.next();
  if (batch == nullptr) refuse_unknown_values(request, inputs.no_rows());
  with_memory_beside_reading(request, inputs.no_rows().type, [&](std::size_t memory) {
    build(request, inputs, batch, memory, stopwatch);
  });
  report_stats(request, {});
}

}  // namespace nearstone::cli
