// nearstone compact, verify, backup and merge: work on whole indexes.
#include "nearstone/maintenance.h"

#include <fmt/core.h>

#include <algorithm>

#include "commands/commands.h"
#include "commands/common.h"
#include "interrupt.h"
#include "output/progress_bar.h"
#include "output/streams.h"
#include "words.h"

namespace nearstone::cli {
namespace {

std::string describe(const Footprint& footprint) {
  std::string text = counted(footprint.count, "item");
  if (footprint.buckets > 0) text += ", " + counted(footprint.buckets, "bucket");
  if (footprint.leaves > 0) {
    text += fmt::format(", {} {}", footprint.leaves, footprint.leaves == 1 ? "leaf" : "leaves");
  }
  return text + ", " + readable_size(footprint.bytes);
}

// Damage is no summary, so --quiet does not hide it.
void tell_damage(std::span<const std::string> damage) {
  for (const std::string& fault : damage) write_message("Damaged: " + fault);
}

// The library matches vectors by position, and knows nothing of their columns' names.
void refuse_reordered_columns(const Request& request) {
  std::vector<std::string> first;
  for (const std::string& folder : request.files) {
    const Info info = Index::open(folder, {.memory = request.open.memory}).info();
    std::vector<std::string> names = decode_mapping(info.mapping).value_or(Mapping{}).values;
    for (std::string& name : names) name = folded(name);
    if (first.empty()) first = names;
    if (names == first || !std::ranges::is_permutation(names, first)) continue;
    Place{folder}.fail(
        fmt::format("its vectors are {}, but those before it are {}; build it again with --columns "
                    "in that order",
                    listed(names), listed(first)),
        Errc::invalid_argument);
  }
}

}  // namespace

void run_compact(const Request& request) {
  defer_interrupts();
  const Stopwatch stopwatch;
  ProgressBar bar(!request.quiet);
  ResultWriter dropped(output_format(request), {"id"});
  // Each is printed at once: if that fails, the compaction does, and no item goes unreported.
  const auto print = [&](const Id& id) {
    bar.erase();
    dropped.id(id).flush();
  };
  const CompactSummary summary = compact(
      request.index, {request.settings, request.salvage, print, bar.callback()}, request.open);
  bar.erase();
  tell_damage(summary.damage);
  if (summary.dropped > 0) write_message("Dropped: " + counted(summary.dropped, "item"));
  tell(request, "Before: " + describe(summary.before));
  tell(request, "After: " + describe(summary.after));
  tell_new_index(request, "Compacted", stopwatch.seconds());
  report_stats(request, {});
}

// Nothing here needs cleaning up, so Ctrl-C just ends the process.
void run_verify(const Request& request) {
  const Stopwatch stopwatch;
  ProgressBar bar(!request.quiet);
  const Verdict verdict = verify(request.index, request.open, bar.callback());
  bar.erase();
  tell_damage(verdict.damage);
  if (!verdict.is_sound()) {
    const std::string_view remedy =
        verdict.items_are_intact
            ? "the index is damaged, but its items are intact; repair it with: nearstone compact"
            : "items are damaged; restore a backup, or keep what can be read with: nearstone "
              "compact --salvage";
    Place{request.index}.fail(fmt::format("{} {}", remedy, as_argument(request.index)),
                              Errc::corrupt);
  }
  tell(request, fmt::format("Verified {}: {}, {}, no damage, in {:.1f} s", request.index,
                            counted(verdict.count, "item"), readable_size(verdict.bytes),
                            stopwatch.seconds()));
  report_stats(request, {});
}

void run_backup(const Request& request) {
  defer_interrupts();
  const Stopwatch stopwatch;
  const Index index = open_index(request);
  ProgressBar bar(!request.quiet);
  const std::uint64_t bytes = index.backup(request.destination, request.force, bar.callback());
  bar.erase();
  tell(request,
       fmt::format("Copied {} to {}: {}, {}, in {:.1f} s", request.index, request.destination,
                   counted(index.size(), "item"), readable_size(bytes), stopwatch.seconds()));
  report_stats(request, index.stats());
}

void run_merge(const Request& request) {
  defer_interrupts();
  const Stopwatch stopwatch;
  refuse_reordered_columns(request);
  ProgressBar bar(!request.quiet);
  const std::vector<std::filesystem::path> sources(request.files.begin(), request.files.end());
  const BuildSummary summary = merge(request.index, sources, {request.on_clash, request.settings},
                                     build_options(request, request.open.memory, bar.callback()));
  bar.erase();
  if (summary.replaced > 0) {
    tell(request, fmt::format("Left out: {} whose id clashed; the {} was kept",
                              counted(summary.replaced, "item"), name_of(request.on_clash)));
  }
  tell_new_index(request, "Merged into", stopwatch.seconds());
  report_stats(request, {});
}

}  // namespace nearstone::cli
