// Work on whole indexes: compacting, merging and verifying them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "nearstone/builder.h"
#include "nearstone/options.h"

namespace nearstone {

struct CompactOptions {
  // Those that are given replace the index's own, and the seed does unless it is the default.
  // The dimensions and the type of id cannot change.
  Settings settings{};
  // Carry on past damaged items, and drop them. Without it they give Errc::corrupt.
  bool salvage = false;
  // Gets the id of each dropped item, as far as the ids are still legible.
  std::function<void(const Id&)> on_dropped{};
  ProgressCallback progress{};
};

struct Footprint {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;    // Size on disk.
  std::uint64_t buckets = 0;  // Of lsh.
  std::uint64_t leaves = 0;   // Of a kdtree.
};

struct CompactSummary {
  Footprint before;
  Footprint after;
  std::uint64_t dropped = 0;        // Items that salvage could not read.
  std::vector<std::string> damage;  // What it met, and what that may have cost beside those.
};

// Builds the index anew from its items, under the writer's lock: retrained, balanced, with
// neighbours side by side and no dead space. Only the items need be intact. It first checks for
// disk space, and however it ends, the index is either as before or compacted.
CompactSummary compact(const std::filesystem::path& folder, const CompactOptions& options = {},
                       const OpenOptions& resources = {});

// Which item is kept where several indexes have the same id.
enum class Clash : std::uint8_t { refuse = 1, first = 2, last = 3 };
std::string_view name_of(Clash clash);

struct MergeOptions {
  Clash on_clash = Clash::refuse;  // Refusing gives Errc::already_exists, and names an id.
  Settings settings{};             // As for compact(), in place of the first index's.
};

// Builds one index of the items of several, which have the same metric, dimensions, shingles and
// type of id. The result has a type that holds them all, unless the settings name one. `folder` is
// as for a Builder, and with `force` it may be one of the sources.
BuildSummary merge(const std::filesystem::path& folder,
                   std::span<const std::filesystem::path> sources, const MergeOptions& options = {},
                   const BuildOptions& resources = {});

struct Verdict {
  [[nodiscard]] bool is_sound() const { return damage.empty(); }

  std::uint64_t count = 0;          // The items that could be read.
  std::uint64_t bytes = 0;          // Size on disk.
  std::vector<std::string> damage;  // Each names a place and a fault. At most 100.
  // Whether all the items are intact, so that compact() repairs any damage without `salvage`.
  bool items_are_intact = true;
};

// Reads all of an index, and checks every checksum and that its parts agree. It changes nothing,
// and may run beside a writer. An index too damaged to open gets a verdict too.
Verdict verify(const std::filesystem::path& folder, const OpenOptions& options = {},
               const ProgressCallback& progress = {});

}  // namespace nearstone
