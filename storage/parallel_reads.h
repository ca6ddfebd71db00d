// A file system under RocksDB that issues the reads of one MultiGet together, not one by one.
#pragma once

#include <atomic>
#include <memory>

namespace rocksdb {
class FileSystem;
}

namespace nearstone::storage {

// Uses io_uring, or a pool of threads where that is refused or `use_io_uring` is false. A failure
// to open a file, or of a single read, sets `has_failed`.
std::shared_ptr<rocksdb::FileSystem> make_parallel_file_system(bool use_io_uring,
                                                               std::atomic<bool>& has_failed);

}  // namespace nearstone::storage
