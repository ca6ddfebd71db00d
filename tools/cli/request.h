// What a command line asks for, as plain values.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "formats/export_file.h"
#include "input/options.h"
#include "input/typed_query.h"
#include "nearstone/maintenance.h"
#include "nearstone/options.h"
#include "output/result_writer.h"

namespace nearstone::cli {

struct Request {
  void (*command)(const Request& request) = nullptr;
  std::string index;               // For merge, the new one.
  std::vector<std::string> files;  // For merge, the indexes.

  OpenOptions open;
  std::optional<RowFormat> format;
  bool quiet = false;
  bool stats = false;
  InputOptions input;

  // build, create, compact and merge
  Settings settings;
  bool force = false;  // For backup and export too.
  bool dry_run = false;
  bool salvage = false;
  Clash on_clash = Clash::refuse;

  // add, update and delete
  bool no_sync = false;

  // backup and export
  std::string destination;
  formats::ExportOptions exporting;

  // search, join and dedup; other commands use only k, where and show
  SearchOptions search;
  std::vector<TypedQuery> typed_queries;
  std::optional<std::string> row;
  std::optional<std::string> like;
  bool count = false;  // For box too.

  // join and dedup
  std::optional<std::string> other;

  // box
  std::vector<double> min;
  std::vector<double> max;

  // get and delete
  std::vector<std::string> ids;

  // recall
  bool calibrate = false;
};

// Empty if the call asked for help or the version, which has then been printed.
// A wrong call throws Errc::invalid_argument.
std::optional<Request> parse_request(std::vector<std::string> arguments);

}  // namespace nearstone::cli
