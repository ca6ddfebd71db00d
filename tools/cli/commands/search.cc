// nearstone search: prints the neighbours of each query.
#include <fmt/core.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "output/progress_bar.h"
#include "words.h"

namespace nearstone::cli {
namespace {

void check_call(const Request& request) {
  if (request.files.size() + (request.vector ? 1 : 0) + (request.like ? 1 : 0) != 1) {
    throw Error(Errc::invalid_argument, "search needs one of FILE, --vector and --like");
  }
  if (request.count && !request.search.radius && !request.search.similarity) {
    throw Error(Errc::invalid_argument, "--count needs --radius or --similarity");
  }
}

class HitWriter {
 public:
  explicit HitWriter(const Request& request)
      : count_only_(request.count),
        out_(output_format(request),
             count_only_ ? Fields{"query", "count"} : Fields{"query", "rank", "id", "distance"}) {}

  void write(const Id& query, std::span<const Hit> hits) {
    if (count_only_) {
      out_.id(query).integer(hits.size());
      return;
    }
    std::uint64_t rank = 0;
    for (const Hit& hit : hits) out_.id(query).integer(++rank).id(hit.id).real(hit.distance);
  }

  void flush() { out_.flush(); }

 private:
  using Fields = std::vector<std::string_view>;
  bool count_only_;
  ResultWriter out_;
};

// Each of these returns the seconds spent searching, without reading or printing.

double search_vector(const Request& request, const Index& index, Vector query, HitWriter& out) {
  const Stopwatch stopwatch;
  try {
    const std::vector<Hit> hits = index.search(query, request.search);
    const double seconds = stopwatch.seconds();
    out.write(0, hits);
    return seconds;
  } catch (const Error& error) {
    if (error.code() != Errc::invalid_value && error.code() != Errc::dimension_mismatch) throw;
    Place{"--vector"}.fail(error.cause(), error.code());
  }
}

double search_like(const Request& request, const Index& index, std::string_view text,
                   HitWriter& out) {
  const std::optional<Id> id = typed_id(text, index.info().id_type);
  if (!id) {
    throw Error(Errc::not_found, fmt::format("no item has the id {}; the ids of this index are "
                                             "numbers",
                                             in_quotes(text)));
  }
  const Stopwatch stopwatch;
  const std::vector<Hit> hits = index.search_like(*id, request.search);
  const double seconds = stopwatch.seconds();
  out.write(*id, hits);
  return seconds;
}

double search_file(const Request& request, const Index& index, HitWriter& out) {
  Inputs queries = open_queries(request, index.info());
  // Results that scroll by show progress themselves, and would run into the bar.
  ProgressBar bar(!request.quiet && isatty(STDOUT_FILENO) == 0);
  double seconds = 0;
  std::uint64_t earlier_rows = 0;
  while (const Batch* batch = queries.next()) {
    const auto receive = [&](std::size_t row, std::span<const Hit> hits) {
      const Stopwatch printing;
      out.write(batch->ids.empty() ? Id(earlier_rows + row) : batch->ids[row], hits);
      bar.show({"queries", earlier_rows + row + 1, 0});
      seconds -= printing.seconds();
    };
    const Stopwatch stopwatch;
    batch->with_places([&] { index.search(batch->matrix(), request.search, receive); });
    seconds += stopwatch.seconds();
    earlier_rows += batch->rows();
    bar.erase();
    out.flush();
  }
  return seconds;
}

}  // namespace

void run_search(const Request& request) {
  check_call(request);
  const Index index = open_index(request);
  HitWriter out(request);
  const double seconds = request.vector ? search_vector(request, index, *request.vector, out)
                         : request.like ? search_like(request, index, *request.like, out)
                                        : search_file(request, index, out);
  out.flush();
  report_stats(request, index.stats(), seconds);
}

}  // namespace nearstone::cli
