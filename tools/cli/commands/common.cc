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

Index open_index(const Request& request, const std::string& folder, std::size_t memory) {
  OpenOptions options = request.open;
  options.memory = memory;
  Index index = Index::open(folder, options);
  if (request.open.direct_io && !index.info().direct_io) {
    tell(request, "This file system refuses direct I/O, so reads go through its cache.");
  }
  return index;
}

Info read_info(const Request& request) {
  return Index::open(request.index, {.memory = request.open.memory}).info();
}

Inputs open_queries(const Request& request, const Info& info) {
  return {request.files,
          {.options = request.input,
           .for_queries = true,
           .metric = info.metric,
           .type = info.type,
           .dimensions = is_document(info.type) ? std::nullopt : std::optional(info.dimensions),
           .mapping = decode_mapping(info.mapping),
           .room = ReadingRoom(request.open.memory)}};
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
