// nearstone join and nearstone dedup: print the items that lie near each other.
#include <fmt/core.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "commands/memory_part.h"
#include "output/progress_bar.h"
#include "words.h"

namespace nearstone::cli {
namespace {

const Id& left_of(const Pair& pair) { return pair.left; }
const Id& right_of(const Pair& pair) { return pair.right; }
const Id& left_of(const Duplicate& duplicate) { return duplicate.id; }
const Id& right_of(const Duplicate& duplicate) { return duplicate.kept; }

// Nothing here needs cleaning up, so Ctrl-C and a closed pipe just end the process.
class Pairing {
 public:
  Pairing(const Request& request, std::size_t memory, const Fields& fields)
      : request_(request),
        index_(open_index(request, request.index, memory)),
        out_(output_format(request), fields),
        bar_(!request.quiet) {
    if (request.other) other_ = open_index(request, *request.other, memory);
  }

  // `call` takes the index, the other one if there is any, the options and a callback.
  // Returns the rows printed.
  template <class Row, class Call>
  std::uint64_t print(const Call& call) {
    SearchOptions options = request_.search;
    options.progress = bar_.callback();
    const bool shares_screen = isatty(STDOUT_FILENO) == 1;
    std::uint64_t rows = 0;
    const std::function<void(std::span<const Row>)> receive = [&](std::span<const Row> part) {
      clock_.leave_out([&] {
        if (shares_screen) bar_.erase();
        for (const Row& row : part) out_.id(left_of(row)).id(right_of(row)).real(row.distance);
        out_.flush();
        rows += part.size();
      });
    };
    clock_.measure([&] {
      if (other_) {
        call(index_, *other_, options, receive);
      } else {
        call(index_, options, receive);
      }
    });
    bar_.erase();
    out_.flush();
    return rows;
  }

  void finish(std::string_view outcome) const {
    tell(request_, fmt::format("{}, in {:.1f} s", outcome, stopwatch_.seconds()));
    Stats stats = index_.stats();
    if (other_) {
      const Stats more = other_->stats();
      stats.queries += more.queries;
      stats.pages_read += more.pages_read;
      stats.bytes_read += more.bytes_read;
      stats.distances += more.distances;
    }
    report_stats(request_, stats, clock_.seconds());
  }

  [[nodiscard]] std::uint64_t items() const { return index_.size(); }

 private:
  const Request& request_;
  const Stopwatch stopwatch_;
  const Index index_;
  std::optional<Index> other_;
  ResultWriter out_;
  ProgressBar bar_;
  SearchClock clock_;
};

}  // namespace

void run_join(const Request& request) {
  if (!request.search.k && !request.search.radius && !request.search.similarity) {
    throw Error(Errc::invalid_argument, "join needs --radius, --similarity or -k");
  }
  with_memory_of_each_index(request, [&](std::size_t memory) {
    Pairing pairing(request, memory, {"left", "right", "distance"});
    const std::uint64_t pairs =
        pairing.print<Pair>([](const Index& index, const auto&... rest) { index.join(rest...); });
    pairing.finish(
        fmt::format("Found {} for {}", counted(pairs, "pair"), counted(pairing.items(), "item")));
  });
}

void run_dedup(const Request& request) {
  if (!request.search.radius && !request.search.similarity) {
    throw Error(Errc::invalid_argument, "dedup needs --radius or --similarity");
  }
  with_memory_of_each_index(request, [&](std::size_t memory) {
    Pairing pairing(request, memory, {"id", "kept", "distance"});
    const std::uint64_t dropped = pairing.print<Duplicate>(
        [](const Index& index, const auto&... rest) { index.dedup(rest...); });
    pairing.finish(fmt::format("Found {} among {}, which leaves {}", counted(dropped, "duplicate"),
                               counted(pairing.items(), "item"), pairing.items() - dropped));
  });
}

}  // namespace nearstone::cli
