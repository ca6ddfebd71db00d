// nearstone recall: measures recall and speed against exact search, after calibrating if asked.
#include <fmt/core.h>

#include <cmath>

#include "commands/commands.h"
#include "commands/common.h"
#include "input/row_sample.h"
#include "interrupt.h"
#include "output/progress_bar.h"

namespace nearstone::cli {
namespace {

std::optional<Batch> read_queries(const Request& request) {
  if (request.files.empty()) return {};
  Inputs queries =
      open_queries(request, Index::open(request.index, {.memory = request.open.memory}).info());
  RowSample sample = sample_rows(queries);
  if (sample.rows_read == 0) Place{request.files.front()}.fail("there are no queries in it");
  if (sample.batch.rows() < sample.rows_read) {
    tell(request, fmt::format("Using {} of the {} queries, drawn at random.", sample.batch.rows(),
                              sample.rows_read));
  }
  return std::move(sample.batch);
}

// More digits than these are noise.
double rounded(double value, double parts) { return std::round(value * parts) / parts; }

void measure(const Request& request, std::optional<Matrix> queries) {
  ProgressBar bar(!request.quiet);
  if (request.calibrate) {
    calibrate(request.index, queries, request.open, bar.callback());
    bar.erase();
    tell(request, fmt::format("Calibrated {} for queries like {}.", request.index,
                              queries ? "these" : "the stored items"));
  }
  const Index index = open_index(request);
  const Stopwatch stopwatch;
  const std::vector<RecallMeasurement> measurements = index.recall(
      queries, {.k = request.search.k.value_or(default_k), .progress = bar.callback()});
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
  if (const std::optional<Batch> queries = read_queries(request)) {
    queries->with_places([&] { measure(request, queries->matrix()); });
  } else {
    measure(request, {});
  }
}

}  // namespace nearstone::cli
