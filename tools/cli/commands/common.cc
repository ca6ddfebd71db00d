// The steps that several commands share.
#include "commands/common.h"

#include <fmt/core.h>
#include <unistd.h>

#include "input/numbers.h"
#include "output/streams.h"
#include "words.h"

namespace nearstone::cli {
namespace {

std::string describe_structure(const Info& info) {
  std::string text = fmt::format("Kind: {}", name_of(info.kind));
  if (info.family) text += fmt::format(", family {}", name_of(*info.family));
  if (info.tables) text += ", " + counted(*info.tables, "table");
  if (info.split_rule) text += fmt::format(", split rule {}", name_of(*info.split_rule));
  if (info.shingle) text += ", shingles of " + name_of(*info.shingle);
  if (info.type == ValueType::bits) return text + ", storing " + counted(info.dimensions, "bit");
  return fmt::format("{}, storing {}", text, name_of(info.type));
}

}  // namespace

RowFormat output_format(const Request& request) {
  return request.format.value_or(isatty(STDOUT_FILENO) == 1 ? RowFormat::table : RowFormat::jsonl);
}

void tell(const Request& request, std::string_view text) {
  if (!request.quiet) write_message(text);
}

Index open_index(const Request& request, const std::string& folder, std::size_t memory,
                 Access access) {
  OpenOptions options = request.open;
  options.memory = memory;
  options.writable = access == Access::write;
  options.sync = !request.no_sync;
  Index index = Index::open(folder, options);
  if (request.open.direct_io && !index.info().direct_io) {
    tell(request, "This file system refuses direct I/O, so reads go through its cache.");
  }
  return index;
}

Info read_info(const Request& request) {
  return Index::open(request.index, {.memory = request.open.memory}).info();
}

BuildOptions build_options(const Request& request, std::size_t memory, ProgressCallback progress) {
  return {.memory = memory,
          .threads = request.open.threads,
          .direct_io = request.open.direct_io,
          .force = request.force,
          .progress = std::move(progress)};
}

// Only the finished index knows what the defaults came to.
void tell_new_index(const Request& request, std::string_view verb, double seconds) {
  if (request.quiet) return;
  const Info info = read_info(request);
  tell(request, describe_structure(info));
  tell(request, fmt::format("{} {}: {}, {}, {}, in {:.1f} s", verb, request.index,
                            counted(info.count, "item"), name_of(info.metric),
                            readable_size(info.bytes), seconds));
}

std::string describe_attributes(std::span<const AttributeInfo> attributes, std::size_t most) {
  if (attributes.empty()) return "none";
  std::string text;
  for (const AttributeInfo& attribute : attributes.first(std::min(most, attributes.size()))) {
    text +=
        fmt::format("{}{} ({})", text.empty() ? "" : ", ", attribute.name, name_of(attribute.type));
  }
  return attributes.size() > most ? fmt::format("{} and {} more", text, attributes.size() - most)
                                  : text;
}

Schema schema_of_index(const Request& request, const Info& info) {
  Schema schema{
      .options = request.input,
      .metric = info.metric,
      .type = info.type,
      .dimensions = is_document(info.type) ? std::nullopt : std::optional(info.dimensions),
      .mapping = decode_mapping(info.mapping),
      .room = ReadingRoom(request.open.memory)};
  schema.attributes = info.attributes;
  schema.threads = request.open.threads;
  return schema;
}

Inputs open_queries(const Request& request, const Info& info) {
  Schema schema = schema_of_index(request, info);
  schema.for_queries = true;
  return {request.files, std::move(schema)};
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
