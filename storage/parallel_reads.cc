#include "storage/parallel_reads.h"

#include <fcntl.h>
#include <liburing.h>
#include <rocksdb/file_system.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <thread>

#include "nearstone/error.h"
#include "storage/file.h"
#include "storage/fork_guard.h"

namespace nearstone::storage {
namespace {

using rocksdb::FSReadRequest;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// RocksDB is not exception-safe, so failures go back to it as statuses.
IOStatus read_now(const File& file, std::uint64_t offset, std::size_t size, char* out,
                  rocksdb::Slice& result) {
  try {
    result = {out, file.read(offset, out, size)};
    return IOStatus::OK();
  } catch (const Error& error) {
    return IOStatus::IOError(error.what());
  }
}

void read_now(const File& file, FSReadRequest& request) {
  request.status = read_now(file, request.offset, request.len, request.scratch, request.result);
}

// One for each thread, since a ring allows one submitter only.
class Ring {
 public:
  static constexpr unsigned depth = 32;  // RocksDB asks for no more at once.

  Ring() : usable_(io_uring_queue_init(depth, &ring_, 0) == 0) {}
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() {
    if (usable_) io_uring_queue_exit(&ring_);
  }

  // Null where io_uring is refused.
  static Ring* of_this_thread() {
    thread_local std::unique_ptr<Ring> ring;
    if (!ring || ring->guard_.inherited()) ring = std::make_unique<Ring>();
    return ring->usable_ ? ring.get() : nullptr;
  }

  void read(const File& file, std::span<FSReadRequest> requests) {
    for (FSReadRequest& request : requests) {
      io_uring_sqe* entry = io_uring_get_sqe(&ring_);
      io_uring_prep_read(entry, file.descriptor(), request.scratch, request.len, request.offset);
      io_uring_sqe_set_data(entry, &request);
    }
    const int submitted = std::max(io_uring_submit_and_wait(&ring_, requests.size()), 0);
    for (int done = 0; done < submitted;) {
      io_uring_cqe* completion = nullptr;
      // The kernel may still write to the buffers, so an interrupted wait must be repeated.
      if (io_uring_wait_cqe(&ring_, &completion) != 0) continue;
      auto& request = *static_cast<FSReadRequest*>(io_uring_cqe_get_data(completion));
      if (static_cast<std::size_t>(completion->res) == request.len) {
        request.result = {request.scratch, request.len};
        request.status = IOStatus::OK();
      } else {
        read_now(file, request);  // Tells the end of the file from a failure, and names that.
      }
      io_uring_cqe_seen(&ring_, completion);
      ++done;
    }
    if (static_cast<std::size_t>(submitted) < requests.size()) {
      // The ring still holds requests whose buffers are about to go.
      io_uring_queue_exit(&ring_);
      usable_ = false;
      for (FSReadRequest& request : requests.subspan(submitted)) read_now(file, request);
    }
  }

 private:
  io_uring ring_{};
  bool usable_;
  ForkGuard guard_;
};

class ReadPool {
 public:
  // The caller reads too, so reads that the operating system has cached wait for no other thread.
  void read(const File& file, std::span<FSReadRequest> requests) {
    std::size_t unfinished = requests.size();
    std::unique_lock lock(mutex_);
    while (threads_.size() < thread_count) {
      threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
    for (FSReadRequest& request : requests) jobs_.push_back({&file, &request, &unfinished});
    queued_.notify_all();
    while (unfinished > 0 && !jobs_.empty()) run_one(lock);
    finished_.wait(lock, [&] { return unfinished == 0; });
  }

 private:
  static constexpr std::size_t thread_count = 15;

  struct Job {
    const File* file;
    FSReadRequest* request;
    std::size_t* unfinished;
  };

  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (queued_.wait(lock, stop, [&] { return !jobs_.empty(); })) run_one(lock);
  }

  void run_one(std::unique_lock<std::mutex>& lock) {
    const Job job = jobs_.front();
    jobs_.pop_front();
    lock.unlock();
    read_now(*job.file, *job.request);
    lock.lock();
    if (--*job.unfinished == 0) finished_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::condition_variable finished_;
  std::deque<Job> jobs_;
  std::vector<std::jthread> threads_;
};

class ParallelFile : public rocksdb::FSRandomAccessFile {
 public:
  ParallelFile(const std::string& path, const rocksdb::FSRandomAccessFile& plain, ReadPool& pool,
               bool use_io_uring, FailedRead& failed)
      : file_(path, O_RDONLY | (plain.use_direct_io() ? O_DIRECT : 0)),
        direct_(plain.use_direct_io()),
        alignment_(plain.GetRequiredBufferAlignment()),
        pool_(&pool),
        use_io_uring_(use_io_uring),
        failed_(&failed) {
    // Scans read ahead for themselves.
    posix_fadvise(file_.descriptor(), 0, 0, POSIX_FADV_RANDOM);
  }

  IOStatus Read(std::uint64_t offset, std::size_t size, const IOOptions& /*options*/,
                rocksdb::Slice* result, char* scratch, IODebugContext* /*debug*/) const override {
    IOStatus status = read_now(file_, offset, size, scratch, *result);
    // Where RocksDB ingests a file, it takes a failure here for a fault of its own.
    for (int tries = 0; tries < 2 && !status.ok(); ++tries)
      status = read_now(file_, offset, size, scratch, *result);
    if (!status.ok()) failed_->note(status.ToString());
    return status;
  }

  IOStatus MultiRead(FSReadRequest* requests, std::size_t count, const IOOptions& /*options*/,
                     IODebugContext* /*debug*/) override {
    for (std::span rest(requests, count); !rest.empty();) {
      const auto wave = rest.first(std::min<std::size_t>(rest.size(), Ring::depth));
      if (wave.size() == 1) {
        read_now(file_, wave[0]);
      } else if (Ring* ring = use_io_uring_ ? Ring::of_this_thread() : nullptr) {
        ring->read(file_, wave);
      } else {
        pool_->read(file_, wave);
      }
      rest = rest.subspan(wave.size());
    }
    return IOStatus::OK();
  }

  [[nodiscard]] bool use_direct_io() const override { return direct_; }
  [[nodiscard]] std::size_t GetRequiredBufferAlignment() const override { return alignment_; }

 private:
  File file_;
  bool direct_;
  std::size_t alignment_;
  ReadPool* pool_;
  bool use_io_uring_;
  FailedRead* failed_;
};

class ParallelFileSystem : public rocksdb::FileSystemWrapper {
 public:
  ParallelFileSystem(bool use_io_uring, FailedRead& failed)
      : FileSystemWrapper(FileSystem::Default()), use_io_uring_(use_io_uring), failed_(&failed) {}

  [[nodiscard]] const char* Name() const override { return "nearstone.ParallelFileSystem"; }

  IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                               IODebugContext* debug) override {
    // RocksDB's own file hides its descriptor, but knows the alignment that the device needs.
    std::unique_ptr<rocksdb::FSRandomAccessFile> plain;
    IOStatus status = target()->NewRandomAccessFile(path, options, &plain, debug);
    try {
      if (status.ok())
        *result = std::make_unique<ParallelFile>(path, *plain, pool_, use_io_uring_, *failed_);
    } catch (const Error& error) {
      status = error.code() == Errc::not_found ? IOStatus::PathNotFound(error.what())
                                               : IOStatus::IOError(error.what());
    }
    if (!status.ok() && !status.IsPathNotFound()) failed_->note(status.ToString());
    return status;
  }

 private:
  ReadPool pool_;
  bool use_io_uring_;
  FailedRead* failed_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> make_parallel_file_system(bool use_io_uring,
                                                               FailedRead& failed) {
  return std::make_shared<ParallelFileSystem>(use_io_uring, failed);
}

}  // namespace nearstone::storage
