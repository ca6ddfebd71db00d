// nearstone join and nearstone dedup: print the items that lie near each other.
#include <fmt/core.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "commands/memory_part.h"
#include "commands/shown.h"
#include "output/filter_pointer.h"
#include "output/progress_bar.h"
#include "words.h"

namespace nearstone::cli {
namespace {

// Nothing here needs cleaning up, so Ctrl-C and a closed pipe just end the process.
class Pairing {
 public:
  Pairing(const Request& request, std::size_t memory, const Fields& fields)
      : request_(request),
        index_(open_index(request, request.index, memory)),
        other_(request.other ? std::optional(open_index(request, *request.other, memory))
                             : std::nullopt),
        left_(index_, other_ ? *other_ : index_, request.search.show),
        right_(other_ ? *other_ : index_, index_, request.search.show),
        out_(output_format(request), with_shown(fields)),
        bar_(!request.quiet),
        items_(request.search.where.text ? index_.count_where(request.search.where)
                                         : index_.size()) {
    if (other_) check_other_filter();
  }

  // `call` takes the index, the other one if there is any, the options and a callback.
  // Returns the rows printed.
  template <class Row, class Call>
  std::uint64_t print(const Call& call) {
    SearchOptions options = request_.search;
    options.show.clear();
    options.progress = bar_.callback();
    const bool shares_screen = isatty(STDOUT_FILENO) == 1;
    std::uint64_t rows = 0;
    const std::function<void(std::span<const Row>)> receive = [&](std::span<const Row> part) {
      clock_.leave_out([&] {
        if (shares_screen) bar_.erase();
        for (const auto& [left, right, distance] : part) {
          out_.id(left).id(right).real(distance);
          left_.print(out_, left);
          right_.print(out_, right);
        }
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

  [[nodiscard]] std::uint64_t items() const { return items_; }

 private:
  // The library's message would not say which filter is at fault, or on which index.
  void check_other_filter() const {
    const bool has_own = request_.search.other_where.text.has_value();
    const Where& where = has_own ? request_.search.other_where : request_.search.where;
    if (!where.text) return;
    try {
      (void)other_->count_where(where);
    } catch (const Error& error) {
      if (error.code() != Errc::invalid_argument) throw;
      point_at_mistake(*where.text, error.what());
      throw Error(error.code(),
                  has_own
                      ? fmt::format("--other-where: {}", error.what())
                      : fmt::format("--where holds for {} too, unless --other-where is given: {}",
                                    *request_.other, error.what()));
    }
  }

  [[nodiscard]] Fields with_shown(const Fields& own) const {
    Fields fields = own;
    left_.add_fields(own[0], fields);
    right_.add_fields(own[1], fields);
    return fields;
  }

  const Request& request_;
  const Stopwatch stopwatch_;
  const Index index_;
  const std::optional<Index> other_;
  ShownOfSide left_;
  ShownOfSide right_;
  ResultWriter out_;
  ProgressBar bar_;
  std::uint64_t items_;  // On the left.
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
    const std::uint64_t items = pairing.items();
    pairing.finish(fmt::format("Found {} among {}, which leaves {}", counted(dropped, "duplicate"),
                               counted(items, "item"), items - dropped));
  });
}

}  // namespace nearstone::cli
