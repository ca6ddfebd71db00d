// A file that appears whole and on disk, or not at all.
#include "formats/draft_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "nearstone/error.h"

namespace nearstone::formats {

namespace fs = std::filesystem;

void fail_to_write(std::string_view file, int cause) {
  throw Error(cause == ENOSPC || cause == EDQUOT ? Errc::disk_full : Errc::io,
              fmt::format("cannot write {}: {}", file, std::generic_category().message(cause)));
}

DraftFile::DraftFile(fs::path name, bool force) : name_(std::move(name)), force_(force) {}

DraftFile::~DraftFile() {
  if (stream_ != nullptr) gzclose(stream_);
  if (descriptor_ < 0) return;
  close(descriptor_);
  unlink(draft_.c_str());
}

void DraftFile::open(bool gzip) {
  std::error_code error;
  destination_ = fs::weakly_canonical(fs::current_path() / name_, error);  // Through any link.
  if (error) fail(error.value());
  struct stat old {};
  const bool replaces = stat(destination_.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) {
    throw Error(Errc::io, name_.string() + " is not a plain file; give another name");
  }
  if (replaces && !force_) fail(EEXIST);
  draft_ = destination_.parent_path() / fmt::format(".nearstone-{:08x}", std::random_device()());
  // The new file is no more public than the one that it replaces.
  descriptor_ = ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       replaces ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
  if (descriptor_ < 0) fail(errno);
  // Higher levels take several times as long on digits, and save a tenth.
  stream_ = gzdopen(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), gzip ? "wb1" : "wbT");
  if (stream_ == nullptr) fail(errno);
}

void DraftFile::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail(errno);
}

void DraftFile::finish() {
  if (gzclose(std::exchange(stream_, nullptr)) != Z_OK || fsync(descriptor_) != 0) fail(errno);
}

void DraftFile::publish() {
  // A link, unlike a rename, leaves alone a file that has appeared meanwhile. Some file systems
  // have no links.
  if (force_ || link(draft_.c_str(), destination_.c_str()) != 0) {
    if (!force_ && fs::exists(fs::symlink_status(destination_))) fail(EEXIST);
    if (std::rename(draft_.c_str(), destination_.c_str()) != 0) fail(errno);
  }
  unlink(draft_.c_str());
  sync_folder();
}

// A folder that may be written but not read cannot be synced.
void DraftFile::sync_folder() const {
  const int folder = ::open(destination_.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  const int cause = fsync(folder) == 0 ? 0 : errno;
  close(folder);
  if (cause != 0 && cause != EINVAL) fail(cause);
}

void DraftFile::fail(int cause) const {
  if (cause == EEXIST) {
    throw Error(
        Errc::already_exists,
        name_.string() + " exists already; give another name, or replace it with force (--force)");
  }
  fail_to_write(name_.string(), cause);
}

}  // namespace nearstone::formats
