// The steps that several commands share.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "input/inputs.h"
#include "nearstone/index.h"
#include "request.h"

namespace nearstone::cli {

// As asked for, or else a table on a terminal and JSON Lines anywhere else.
RowFormat output_format(const Request& request);

// A line of the summary, unless --quiet.
void tell(const Request& request, std::string_view text);

enum class Access : std::uint8_t { read, write };

// Says so if --direct-io was refused.
Index open_index(const Request& request, const std::string& folder, std::size_t memory,
                 Access access = Access::read);
inline Index open_index(const Request& request) {
  return open_index(request, request.index, request.open.memory);
}

// Opens the index only for this.
Info read_info(const Request& request);

BuildOptions build_options(const Request& request, std::size_t memory, ProgressCallback progress);

// The last lines of the summary of a command that made or remade the index. `verb` is like "Built".
void tell_new_index(const Request& request, std::string_view verb, double seconds);

// "year (integer), title (string)", of at most so many, or "none".
std::string describe_attributes(std::span<const AttributeInfo> attributes, std::size_t most);

// What an index settles about the values of the files that are read for it.
Schema schema_of_index(const Request& request, const Info& info);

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

// Adds up the time spent searching, without that spent printing from within a search.
class SearchClock {
 public:
  template <class Work>
  void measure(const Work& work) {
    const Stopwatch stopwatch;
    work();
    seconds_ += stopwatch.seconds();
  }

  template <class Work>
  void leave_out(const Work& work) {
    const Stopwatch stopwatch;
    work();
    seconds_ -= stopwatch.seconds();
  }

  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  double seconds_ = 0;
};

// Makes a library call on values from the command line, and names their option if they are refused.
template <class Call>
void with_option_named(std::string_view option, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    if (!is_about_values(error)) throw;
    Place{option}.fail(error.cause(), error.code());
  }
}

// The last line on standard error, if --stats.
void report_stats(const Request& request, const Stats& stats, double search_seconds = 0);

}  // namespace nearstone::cli
