#include "storage/write_guard.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>
#include <rocksdb/version.h>

#include <array>
#include <optional>

#include "nearstone/error.h"
#include "storage/file.h"
#include "storage/hash.h"

namespace nearstone::storage {
namespace {

namespace fs = std::filesystem;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

constexpr std::string_view note_name = "SYNCED";
using Note = std::array<std::uint64_t, 4>;

std::uint64_t seal_of(const Note& note) { return hash_of(bytes_of(note.data(), 3)); }

class Manifest : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  Manifest(std::unique_ptr<rocksdb::FSWritableFile> file, fs::path path)
      : FSWritableFileOwnerWrapper(std::move(file)), path_(std::move(path)) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    content_.append(data.data(), data.size());
    return target()->Append(data, options, debug);
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    if (IOStatus status = target()->Sync(options, debug); !status.ok()) return status;
    Note note{hash_of(path_.filename().native()), content_.size(), hash_of(content_)};
    note.back() = seal_of(note);
    try {
      const File file(path_.parent_path() / note_name, O_WRONLY | O_CREAT);
      file.append(bytes_of(note.data(), note.size()));
      // A note that lags behind does no harm, unless it is of an earlier file of this name.
      if (!std::exchange(is_noted_, true)) file.sync();
    } catch (const Error& error) {
      return error.code() == Errc::disk_full ? IOStatus::NoSpace(error.what())
                                             : IOStatus::IOError(error.what());
    }
    return IOStatus::OK();
  }

 private:
  fs::path path_;
  std::string content_;
  bool is_noted_ = false;
};

class WriteGuard : public rocksdb::FileSystemWrapper {
 public:
  WriteGuard(const std::shared_ptr<rocksdb::FileSystem>& files, const std::atomic<bool>& may_write)
      : FileSystemWrapper(files), may_write_(&may_write) {}

  [[nodiscard]] const char* Name() const override { return "nearstone.WriteGuard"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* result,
                           IODebugContext* debug) override {
    const std::string name = fs::path(path).filename();
    // Writing its options, which nothing reads, takes half of an opening. Later releases insist.
    if (!*may_write_ || (ROCKSDB_MAJOR < 10 && name.starts_with("OPTIONS-"))) return refusal();
    IOStatus status = target()->NewWritableFile(path, options, result, debug);
    if (status.ok() && name.starts_with("MANIFEST-"))
      *result = std::make_unique<Manifest>(std::move(*result), path);
    return status;
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    return *may_write_ ? target()->DeleteFile(path, options, debug) : refusal();
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return *may_write_ ? target()->RenameFile(from, to, options, debug) : refusal();
  }

  IOStatus LockFile(const std::string& /*path*/, const IOOptions& /*options*/,
                    rocksdb::FileLock** lock, IODebugContext* /*debug*/) override {
    *lock = nullptr;
    return IOStatus::OK();
  }
  IOStatus UnlockFile(rocksdb::FileLock* /*lock*/, const IOOptions& /*options*/,
                      IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }

 private:
  static IOStatus refusal() { return IOStatus::IOError("the database is closed for writing"); }

  const std::atomic<bool>* may_write_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> guard_writes(const std::shared_ptr<rocksdb::FileSystem>& files,
                                                  const std::atomic<bool>& may_write) {
  return std::make_shared<WriteGuard>(files, may_write);
}

bool is_manifest_whole(const fs::path& generation) {
  const std::string stored = read_if_there(generation / note_name).value_or("");
  if (stored.size() != sizeof(Note)) return true;
  const auto note = load<Note>(stored.data());
  const std::string current = read_if_there(generation / "CURRENT").value_or("");
  const std::string name = current.substr(0, current.find('\n'));
  if (note.back() != seal_of(note) || note[0] != hash_of(name)) return true;
  const auto manifest = read_if_there(generation / name);
  return !manifest || hash_of(Bytes(*manifest).substr(0, note[1])) == note[2];
}

}  // namespace nearstone::storage
