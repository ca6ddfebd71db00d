// nearstone recall: measures recall and speed against exact search, after calibrating if asked.
#include <fmt/core.h>

#include <cmath>

#include "commands/commands.h"
#include "commands/common.h"
#include "commands/memory_part.h"
#include "input/row_sample.h"
#include "interrupt.h"
#include "output/progress_bar.h"

namespace nearstone::cli {
namespace {

Batch read_queries(const Request& request) {
  Inputs queries = open_queries(request, read_info(request));
  RowSample sample = sample_rows(queries, reading_share(request.open.memory) / 2);
  if (sample.rows_read == 0) Place{request.files.front()}.fail("there are no queries in it");
  if (sample.batch.rows() < sample.rows_read) {
    tell(request, fmt::format("Using {} of the {} queries, drawn at random.", sample.batch.rows(),
                              sample.rows_read));
  }
  return std::move(sample.batch);
}

// More digits than these are noise.
double rounded(double value, double parts) { return std::round(value * parts) / parts; }

void measure(const Request& request, std::optional<Matrix> queries, std::size_t memory) {
  ProgressBar bar(!request.quiet);
  OpenOptions options = request.open;
  options.memory = memory;
  if (request.calibrate) {
    // A mistake in the filter must not come to light after the write.
    if (request.search.where.text) {
      (void)Index::open(request.index, options).count_where(request.search.where);
    }
    calibrate(request.index, queries, options, bar.callback());
    bar.erase();
    tell(request, fmt::format("Calibrated {} for queries like {}.", request.index,
                              queries ? "these" : "the stored items"));
  }
  const Index index = open_index(request, request.index, memory);
  const Stopwatch stopwatch;
  const std::vector<RecallMeasurement> measurements =
      index.recall(queries, {.k = request.search.k.value_or(default_k),
                             .where = request.search.where,
                             .progress = bar.callback()});
  const double seconds = stopwatch.seconds();
  bar.erase();

  ResultWriter out(output_format(request), {"target", "recall", "queries_per_second"});
  for (const RecallMeasurement& row : measurements) {
    out.real(row.target).real(rounded(row.recall, 1e4)).real(rounded(row.queries_per_second, 10));
  }
  out.flush();
  report_stats(request, index.stats(), seconds);
}

}  // namespace

void run_recall(const Request& request) {
  if (request.calibrate) defer_interrupts();
  if (request.files.empty()) {
    measure(request, {}, request.open.memory);
    return;
  }
  const Batch queries = read_queries(request);
  with_memory_beside_reading(request, queries.type, [&](std::size_t memory) {
    queries.with_places([&] { measure(request, queries.matrix(), memory); });
  });
}

}  // namespace nearstone::cli
