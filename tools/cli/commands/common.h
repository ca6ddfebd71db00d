// The steps that several commands share.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "input/inputs.h"
#include "nearstone/index.h"
#include "request.h"

namespace nearstone::cli {

// As asked for, or else a table on a terminal and JSON Lines anywhere else.
OutputFormat output_format(const Request& request);

// A line of the summary, unless --quiet.
void tell(const Request& request, std::string_view text);

// Says so if --direct-io was refused.
Index open_index(const Request& request);

// The query file, to be matched with the index's columns.
Inputs open_queries(const Request& request, const Info& info);

// An id as typed. Empty if no item of the index can have it.
std::optional<Id> typed_id(std::string_view text, IdType type);

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// The last line on standard error, if --stats.
void report_stats(const Request& request, const Stats& stats, double search_seconds = 0);

}  // namespace nearstone::cli
