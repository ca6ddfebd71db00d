// What a command line asks for, as plain values.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "input/options.h"
#include "input/typed_query.h"
#include "nearstone/options.h"
#include "output/result_writer.h"

namespace nearstone::cli {

struct Request {
  void (*command)(const Request& request) = nullptr;
  std::string index;
  std::vector<std::string> files;

  OpenOptions open;
  std::optional<OutputFormat> format;
  bool quiet = false;
  bool stats = false;
  InputOptions input;

  // build
  Settings settings;
  bool force = false;

  // search, join and dedup; recall uses only k
  SearchOptions search;
  std::vector<TypedQuery> typed_queries;
  std::optional<std::string> like;
  bool count = false;  // For box too.

  // join and dedup
  std::optional<std::string> other;

  // box
  std::vector<double> min;
  std::vector<double> max;

  // get
  std::vector<std::string> ids;

  // recall
  bool calibrate = false;
};

// Empty if the call asked for help or the version, which has then been printed.
// A wrong call throws Errc::invalid_argument.
std::optional<Request> parse_request(std::vector<std::string> arguments);

}  // namespace nearstone::cli
