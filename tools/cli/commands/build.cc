// nearstone build and nearstone create: make a new index, of files or empty.
#include <fmt/core.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "commands/loading.h"
#include "commands/memory_part.h"
#include "interrupt.h"
#include "nearstone/builder.h"
#include "words.h"

namespace nearstone::cli {
namespace {

void tell_outcome(const Request& request, const BuildSummary& summary, double seconds) {
  if (summary.replaced > 0) {
    tell(request,
         fmt::format("Replaced: {} whose id came again", counted(summary.replaced, "row")));
  }
  tell_new_index(request, "Built", seconds);
}

Schema schema_for(const Request& request) {
  const Settings& settings = request.settings;
  Schema schema{.options = request.input,
                .metric = settings.family == Family::minhash
                              ? settings.metric.value_or(Metric::jaccard)
                              : settings.metric,
                .type = implied_type(settings),
                .dimensions = settings.dimensions,
                .room = ReadingRoom(request.open.memory)};
  schema.threads = request.open.threads;
  return schema;
}

Settings settings_for(const Request& request, const Schema& schema) {
  Settings settings = request.settings;
  settings.dimensions = schema.dimensions;
  settings.id_type = schema.id_type;
  return settings;
}

constexpr std::string_view row_numbers = "row numbers, from 0";
constexpr std::string_view for_empty_index = "pass --dimensions, or --type text, set or weights";

bool states_documents(const Settings& settings) {
  return is_document(implied_type(settings).value_or(ValueType::float64));
}

// An empty file is often the trace of a failure, so an empty index has to be asked for.
void refuse_unknown_values(const Request& request, const Matrix& no_rows) {
  if (no_rows.dimensions > 0 || states_documents(request.settings)) return;
  Place{listed(request.files)}.fail(
      fmt::format("there are no rows; to build an empty index, {}", for_empty_index));
}

// `batch` is the first of the inputs, if they have any.
void build(const Request& request, Inputs& inputs, const Batch* batch, std::size_t memory,
           const Stopwatch& stopwatch) {
  const Matrix first = batch != nullptr ? batch->matrix() : inputs.no_rows();
  Loading loading(request, inputs);
  Builder builder(request.index, settings_for(request, inputs.schema()),
                  build_options(request, memory, loading.progress()));
  loading.tell_roles(first, row_numbers);
  // An index without rows still gets the type of its empty array.
  if (batch == nullptr) builder.add(first);
  loading.feed(batch,
               [&](const Batch& rows) { builder.add(rows.matrix(), rows.ids, rows.attributes); });
  if (const auto& mapping = inputs.schema().mapping) builder.set_mapping(encode(*mapping));
  const BuildSummary summary = builder.finish();
  loading.tell_remarks();
  tell_outcome(request, summary, stopwatch.seconds());
}

void only_read(const Request& request, Inputs& inputs, const Batch* batch,
               const Stopwatch& stopwatch) {
  Loading loading(request, inputs);
  loading.tell_roles(batch != nullptr ? batch->matrix() : inputs.no_rows(), row_numbers);
  const std::uint64_t rows = loading.feed(batch, [](const Batch& /*rows*/) {});
  const double seconds = stopwatch.seconds();
  loading.tell_remarks();
  tell(request,
       fmt::format("Read {} and wrote nothing, in {:.1f} s", counted(rows, "row"), seconds));
  if (request.stats) write_message(fmt::format(R"({{"rows":{},"seconds":{}}})", rows, seconds));
}

}  // namespace

void run_create(const Request& request) {
  const Settings& settings = request.settings;
  if (!settings.dimensions && settings.metric != Metric::haversine && !states_documents(settings)) {
    throw Error(Errc::invalid_argument,
                fmt::format("say what the index will hold: {}", for_empty_index));
  }
  defer_interrupts();
  const Stopwatch stopwatch;
  Index::create(request.index, request.settings, request.open);
  tell_new_index(request, "Created", stopwatch.seconds());
  report_stats(request, {});
}

void run_build(const Request& request) {
  defer_interrupts();
  const Stopwatch stopwatch;
  Inputs inputs(request.files, schema_for(request));
  const Batch* batch = inputs.next();
  if (batch == nullptr) refuse_unknown_values(request, inputs.no_rows());
  if (request.dry_run) {
    only_read(request, inputs, batch, stopwatch);
    return;
  }
  with_memory_beside_reading(request, inputs.no_rows().type, [&](std::size_t memory) {
    build(request, inputs, batch, memory, stopwatch);
  });
  report_stats(request, {});
}

}  // namespace nearstone::cli
