// nearstone box: prints the items that lie between two corners.
#include "commands/commands.h"
#include "commands/common.h"
#include "commands/shown.h"

namespace nearstone::cli {

void run_box(const Request& request) {
  const Index index = open_index(request);
  const Info info = index.info();
  const BoxOptions options{request.search.where, request.search.show};
  ShownOfHits shown(index, options.show);
  ResultWriter out(output_format(request),
                   request.count ? Fields{"count"} : shown.after({"id", "vector"}));
  SearchClock clock;
  const auto print = [&](std::size_t /*first_box*/, const Results& part) {
    clock.leave_out([&] {
      for (std::size_t hit = 0; hit < part.offsets.back(); ++hit) {
        out.id(part, hit).vector(part.vectors.subspan(hit * info.dimensions, info.dimensions),
                                 info.type);
        shown.print(out, part, hit);
      }
    });
  };
  with_option_named("--min and --max", [&] {
    clock.measure([&] {
      if (request.count) {
        out.integer(index.count_box(request.min, request.max, options));
      } else {
        index.box(Matrix(Vector(request.min)), Matrix(Vector(request.max)), options, print);
      }
    });
  });
  out.flush();
  report_stats(request, index.stats(), clock.seconds());
}

}  // namespace nearstone::cli
