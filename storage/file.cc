#include "storage/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "nearstone/error.h"

namespace nearstone::storage {
namespace {

std::error_code last_error() { return {errno, std::generic_category()}; }

}  // namespace

void throw_io_error(std::string_view action, const std::filesystem::path& path,
                    std::error_code cause) {
  const std::string message =
      fmt::format("cannot {} {}: {}", action, path.string(), cause.message());
  switch (cause.value()) {
    case ENOSPC:
    case EDQUOT: throw Error(Errc::disk_full, message + "; free some disk space and try again");
    case ENOENT: throw Error(Errc::not_found, message);
    default: throw Error(Errc::io, message);
  }
}

std::filesystem::path temporary_folder() {
  std::error_code error;
  std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) throw_io_error("sort a large answer in", "$TMPDIR", error);
  return folder;
}

std::optional<std::string> read_if_there(const std::filesystem::path& path, std::int64_t offset) {
  try {
    const File file(path, O_RDONLY);
    std::string content(std::max<off_t>(lseek(file.descriptor(), 0, SEEK_END) - offset, 0), 0);
    content.resize(file.read(offset, content.data(), content.size()));
    return content;
  } catch (const Error& error) {
    if (error.code() != Errc::not_found) throw;
    return std::nullopt;
  }
}

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw_io_error("open", path_, last_error());
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::temporary(const std::filesystem::path& folder) {
  // With the process's number, since others may use the same folder.
  static std::atomic<std::uint64_t> made{0};
  const std::filesystem::path path = folder / fmt::format("spill-{}-{}", getpid(), made++);
  unlink(path.c_str());
  File file(path, O_RDWR | O_CREAT | O_EXCL);
  unlink(file.path_.c_str());
  return file;
}

std::size_t File::read(std::uint64_t offset, char* out, std::size_t size) const {
  // No loop: a regular file reads short only at its end, and direct I/O could not resume there.
  const ssize_t got = TEMP_FAILURE_RETRY(pread(descriptor_, out, size, offset));
  if (got < 0) throw_io_error("read", path_, last_error());
  return got;
}

void File::append(Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (put < 0) throw_io_error("write", path_, last_error());
    bytes.remove_prefix(put);
  }
}

void File::sync() const {
  if (fsync(descriptor_) != 0) throw_io_error("sync", path_, last_error());
}

}  // namespace nearstone::storage
