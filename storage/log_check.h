// Tells a log that a crash has cut short from one in which a record's length is damaged. RocksDB
// takes both for the first, and would drop acknowledged writes without a word.
#pragma once

#include <filesystem>

namespace nearstone::storage {

// Whether a record seems to run past the end of a log, but is whole with one byte of its length
// changed.
bool has_damaged_log_length(const std::filesystem::path& generation);

}  // namespace nearstone::storage
