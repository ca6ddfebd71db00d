// nearstone export: writes the items to a file, or to standard output.
#include <fmt/core.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "formats/export_file.h"
#include "formats/file_format.h"
#include "interrupt.h"
#include "output/progress_bar.h"
#include "words.h"

namespace nearstone::cli {
namespace {

// Arrays and lines carry their bytes as they are.
void refuse_raw_bytes(const std::optional<std::string>& format_name) {
  const formats::FileFormat* format = formats::find_file_format(format_name.value_or("jsonl"));
  if (format == nullptr || format->rows) return;
  throw Error(Errc::invalid_argument,
              fmt::format("--format: {} is not for a terminal; name a file, or redirect the output",
                          format->name));
}

}  // namespace

void run_export(const Request& request) {
  formats::ExportOptions options = request.exporting;
  const bool to_file = request.destination != "-";
  const bool to_terminal = !to_file && isatty(STDOUT_FILENO) == 1;
  if (to_terminal) refuse_raw_bytes(options.format);
  if (to_file || options.ids || options.attributes_file) defer_interrupts();
  const Stopwatch stopwatch;
  const Index index = open_index(request);
  ProgressBar bar(!request.quiet && !to_terminal);
  options.where = request.search.where;
  options.columns = mapping::columns_in(index.info().mapping);
  options.force = request.force;
  options.progress = bar.callback();
  const formats::ExportSummary summary =
      to_file ? formats::export_file(index, request.destination, options)
              : formats::export_stream(index, write_output, options);
  bar.erase();
  // Like damage, this is no summary, so --quiet does not hide it.
  if (summary.altered_texts > 0) {
    write_message(fmt::format(
        "Altered: {}, with an apostrophe before a formula or control characters spelled out; JSON "
        "Lines carries all text unchanged",
        counted(summary.altered_texts, "cell")));
  }
  tell(request,
       fmt::format("Exported {} to {}, in {:.1f} s", counted(summary.count, "item"),
                   to_file ? request.destination : "standard output", stopwatch.seconds()));
  report_stats(request, index.stats());
}

}  // namespace nearstone::cli
