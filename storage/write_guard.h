// Watches over what RocksDB does to the files of a generation. It keeps one file of its own there,
// format version 1:
//
//   SYNCED  four 64-bit numbers: a hash of a MANIFEST's name, how much of that is on disk, a hash
//   of
//           those bytes, and a hash of these three. All hashes are XXH3.
//
// RocksDB takes a MANIFEST that is cut short, or has a damaged length, for one whose last change a
// crash prevented, and would open an earlier state without a word.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

namespace rocksdb {
class FileSystem;
}

namespace nearstone::storage {

// Creates, renames and removes files only while `may_write`, so that a database that is still open
// for old queries cannot harm its successor. The folder's lock stands in for RocksDB's.
std::shared_ptr<rocksdb::FileSystem> guard_writes(const std::shared_ptr<rocksdb::FileSystem>& files,
                                                  const std::atomic<bool>& may_write);

// False only if SYNCED proves otherwise.
bool is_manifest_whole(const std::filesystem::path& generation);

}  // namespace nearstone::storage
