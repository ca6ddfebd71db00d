// Exports all the items of an index as JSON Lines.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

#include "nearstone/index.h"

namespace nearstone::formats {

// Hands `write` whole lines, for one state of the index, and returns their number.
std::uint64_t export_lines(const Index& index, const std::function<void(std::string_view)>& write,
                           const ProgressCallback& progress = {});

// The name must end in .jsonl or .ndjson, with .gz after it for gzip; any other gives
// Errc::invalid_argument. The file appears whole and on disk, or not at all. One that is there
// already gives Errc::already_exists, unless `force` is set. Returns the number of items.
std::uint64_t export_file(const Index& index, const std::filesystem::path& path, bool force = false,
                          const ProgressCallback& progress = {});

}  // namespace nearstone::formats
