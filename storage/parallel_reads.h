// A file system under RocksDB that issues the reads of one MultiGet together, not one by one.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace rocksdb {
class FileSystem;
}

namespace nearstone::storage {

// The latest failure to open a file, or of a single read.
class FailedRead {
 public:
  void note(std::string cause) {
    const std::lock_guard lock(mutex_);
    cause_ = std::move(cause);
  }
  [[nodiscard]] std::optional<std::string> cause() const {
    const std::lock_guard lock(mutex_);
    return cause_;
  }

 private:
  mutable std::mutex mutex_;
  std::optional<std::string> cause_;
};

// Uses io_uring, or a pool of threads where that is refused or `use_io_uring` is false.
std::shared_ptr<rocksdb::FileSystem> make_parallel_file_system(bool use_io_uring,
                                                               FailedRead& failed);

}  // namespace nearstone::storage
