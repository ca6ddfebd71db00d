// nearstone search: prints the neighbours of each query.
#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "commands/commands.h"
#include "commands/common.h"
#include "commands/memory_part.h"
#include "commands/row_query.h"
#include "commands/shown.h"
#include "output/progress_bar.h"
#include "words.h"

namespace nearstone::cli {
namespace {

void check_call(const Request& request) {
  const std::size_t named = (request.row ? 1 : 0) + (request.like ? 1 : 0);
  if (request.files.size() + request.typed_queries.size() + named != 1) {
    throw Error(Errc::invalid_argument,
                "search needs one of FILE, --vector, --text, --set, --weights, --row and --like");
  }
  if (request.count && !request.search.radius && !request.search.similarity) {
    throw Error(Errc::invalid_argument, "--count needs --radius or --similarity");
  }
}

// Runs the queries, and prints the answers as they come.
class Search {
 public:
  Search(const Request& request, std::size_t memory)
      : request_(request),
        options_(request.search),
        index_(open_index(request, request.index, memory)),
        shown_(index_, options_.show),
        out_(output_format(request), request.count
                                         ? Fields{"query", "count"}
                                         : shown_.after({"query", "rank", "id", "distance"})) {}

  void of_typed_value() {
    const Info info = index_.info();
    const TypedQuery query =
        request_.row ? query_of_row(request_, info) : request_.typed_queries.front();
    const Batch batch = read_typed_query(query, info);
    with_option_named(request_.row ? "--row" : option_of(query),
                      [&] { of_rows(batch.matrix(), {}); });
  }

  void of_item(std::string_view text) {
    const std::optional<Id> id = typed_id(text, index_.info().id_type);
    if (!id) {
      throw Error(
          Errc::not_found,
          fmt::format("no item has the id {}; the ids of this index are numbers", in_quotes(text)));
    }
    clock_.measure([&] {
      if (request_.count) {
        const std::uint64_t count = index_.count_like(*id, options_);
        out_.id(*id).integer(count);
      } else {
        index_.search_like(*id, options_, printer({&*id, 1}));
      }
    });
  }

  void of_file() {
    Inputs queries = open_queries(request_, index_.info());
    while (const Batch* batch = queries.next()) {
      batch->with_places([&] { of_rows(batch->matrix(), batch->ids); });
      earlier_rows_ += batch->rows();
      bar_.erase();
      out_.flush();
      bar_.show({"queries", earlier_rows_, 0});
    }
  }

  void finish() {
    bar_.erase();
    out_.flush();
    report_stats(request_, index_.stats(), clock_.seconds());
  }

 private:
  void of_rows(Matrix rows, std::span<const Id> ids) {
    if (!request_.count) {
      clock_.measure([&] { index_.search(rows, options_, printer(ids)); });
      return;
    }
    std::vector<std::uint64_t> counts;
    clock_.measure([&] { counts = index_.count(rows, options_); });
    for (std::size_t row = 0; row < counts.size(); ++row) {
      out_.id(label(ids, row)).integer(counts[row]);
    }
  }

  [[nodiscard]] Id label(std::span<const Id> ids, std::size_t row) const {
    return ids.empty() ? Id(earlier_rows_ + row) : ids[row];
  }

  ResultsCallback printer(std::span<const Id> ids) {
    return [this, ids](std::size_t first_row, const Results& part) {
      clock_.leave_out([&] {
        for (std::size_t query = 0; query < part.size(); ++query) {
          print(part, query, label(ids, first_row + query), earlier_rows_ + first_row + query);
        }
        bar_.show({"queries", earlier_rows_ + first_row + part.size(), 0});
      });
    };
  }

  void print(const Results& part, std::size_t query, const Id& label, std::uint64_t row) {
    // A vast answer comes in several parts, through which its ranks go on.
    if (std::exchange(ranked_row_, row) != row) rank_ = 0;
    for (std::size_t hit = part.offsets[query]; hit < part.offsets[query + 1]; ++hit) {
      out_.id(label).integer(++rank_).id(part, hit).real(part.distances[hit]);
      shown_.print(out_, part, hit);
    }
  }

  const Request& request_;
  const SearchOptions& options_;
  const Index index_;
  ShownOfHits shown_;
  ResultWriter out_;
  // Results that scroll by show progress themselves, and would run into the bar.
  ProgressBar bar_{!request_.quiet && !request_.files.empty() && isatty(STDOUT_FILENO) == 0};
  SearchClock clock_;
  std::uint64_t earlier_rows_ = 0;
  std::uint64_t ranked_row_ = 0;
  std::uint64_t rank_ = 0;
};

}  // namespace

void run_search(const Request& request) {
  check_call(request);
  if (request.files.empty()) {
    Search search(request, request.open.memory);
    if (request.like) {
      search.of_item(*request.like);
    } else {
      search.of_typed_value();
    }
    search.finish();
    return;
  }
  with_memory_beside_reading(request, read_info(request).type, [&](std::size_t memory) {
    Search search(request, memory);
    search.of_file();
    search.finish();
  });
}

}  // namespace nearstone::cli
