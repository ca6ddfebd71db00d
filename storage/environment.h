// The operating system as one database sees it.
#pragma once

#include <atomic>
#include <memory>

#include "storage/parallel_reads.h"

namespace rocksdb {
class Env;
}

namespace nearstone::storage {

// Shared between a database and its files.
struct FileState {
  std::atomic<bool> may_write;
  FailedRead failed_read{};
};

// Reads in parallel, and runs background work on threads that end with it. RocksDB's own pools last
// as long as the process, so a forked child would wait for them forever, in a flush or on exit.
std::unique_ptr<rocksdb::Env> make_environment(bool use_io_uring, FileState& state);

}  // namespace nearstone::storage
