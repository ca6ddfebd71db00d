// The steps that several commands share.
#include "commands/common.h"

#include <fmt/core.h>
#include <unistd.h>

#include "input/numbers.h"
#include "output/streams.h"

namespace nearstone::cli {

OutputFormat output_format(const Request& request) {
  return request.format.value_or(isatty(STDOUT_FILENO) == 1 ? OutputFormat::table
                                                            : OutputFormat::jsonl);
}

void tell(const Request& request, std::string_view text) {
  if (!request.quiet) write_message(text);
}

Index open_index(const Request& request) {
  Index index = Index::open(request.index, request.open);
  if (request.open.direct_io && !index.info().direct_io) {
    tell(request, "This file system refuses direct I/O, so reads go through its cache.");
  }
  return index;
}

Inputs open_queries(const Request& request, const Info& info) {
  return {request.files,
          {.options = request.input,
           .for_queries = true,
           .geographic = info.metric == Metric::haversine,
           .dimensions = info.dimensions,
           .mapping = decode_mapping(info.mapping)}};
}

std::optional<Id> typed_id(std::string_view text, IdType type) {
  if (type == IdType::string) return std::string(text);
  return parse_unsigned(text);
}

void report_stats(const Request& request, const Stats& stats, double search_seconds) {
  if (!request.stats) return;
  write_message(fmt::format(
      R"({{"queries":{},"seconds":{},"pages_read":{},"bytes_read":{},"distances":{}}})",
      stats.queries, search_seconds, stats.pages_read, stats.bytes_read, stats.distances));
}

}  // namespace nearstone::cli
