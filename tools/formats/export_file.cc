// Exports all the items of an index as JSON Lines.
#include "formats/export_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "formats/item_json.h"

namespace nearstone::formats {
namespace {

namespace fs = std::filesystem;

constexpr unsigned piece_bytes = 256 << 10;

// Refuses a name that promises another format.
bool asks_for_gzip(const fs::path& path) {
  std::string name = path.filename();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool gzip = name.ends_with(".gz");
  if (gzip) name.resize(name.size() - 3);
  if (name.ends_with(".jsonl") || name.ends_with(".ndjson")) return gzip;
  throw Error(Errc::invalid_argument,
              fmt::format("{}: an export is JSON Lines; give a name that ends in .jsonl, or in "
                          ".jsonl.gz to compress it",
                          path.string()));
}

// A hidden file beside its destination, which is removed unless it is published.
class DraftFile {
 public:
  DraftFile(fs::path name, bool force) : name_(std::move(name)), force_(force) {}
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile() {
    if (stream_ != nullptr) gzclose(stream_);
    if (descriptor_ < 0) return;
    close(descriptor_);
    unlink(draft_.c_str());
  }

  void open(bool gzip) {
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

  void write(std::string_view bytes) {
    if (gzfwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail(errno);
  }

  void publish() {
    if (gzclose(std::exchange(stream_, nullptr)) != Z_OK || fsync(descriptor_) != 0) fail(errno);
    // A link, unlike a rename, leaves alone a file that has appeared meanwhile. Some file systems
    // have no links.
    if (force_ || link(draft_.c_str(), destination_.c_str()) != 0) {
      if (!force_ && fs::exists(fs::symlink_status(destination_))) fail(EEXIST);
      if (std::rename(draft_.c_str(), destination_.c_str()) != 0) fail(errno);
    }
    unlink(draft_.c_str());
    sync_folder();
  }

 private:
  // A folder that may be written but not read cannot be synced.
  void sync_folder() const {
    const int folder = ::open(destination_.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    const int cause = fsync(folder) == 0 ? 0 : errno;
    close(folder);
    if (cause != 0 && cause != EINVAL) fail(cause);
  }

  [[noreturn]] void fail(int cause) const {
    if (cause == EEXIST) {
      throw Error(Errc::already_exists,
                  name_.string() +
                      " exists already; give another name, or replace it with force (--force)");
    }
    throw Error(
        cause == ENOSPC || cause == EDQUOT ? Errc::disk_full : Errc::io,
        fmt::format("cannot write {}: {}", name_.string(), std::generic_category().message(cause)));
  }

  fs::path name_;  // As the caller wrote it.
  bool force_;
  fs::path destination_;
  fs::path draft_;
  int descriptor_ = -1;
  gzFile stream_ = nullptr;
};

}  // namespace

std::uint64_t export_lines(const Index& index, const std::function<void(std::string_view)>& write,
                           const ProgressCallback& progress) {
  ItemReader reader = index.export_items();
  const Info info = index.info();
  std::uint64_t count = 0;
  std::string lines;
  for (auto items = reader.next(); !items.empty(); items = reader.next()) {
    if (progress && !progress({"exporting", count, info.count})) {
      throw Error(Errc::cancelled, "the export was cancelled");
    }
    for (const Item& item : items) {
      append_line(lines, item, info.type);
      if (lines.size() < piece_bytes && &item != &items.back()) continue;
      write(lines);
      lines.clear();
    }
    count += items.size();
  }
  return count;
}

std::uint64_t export_file(const Index& index, const fs::path& path, bool force,
                          const ProgressCallback& progress) {
  DraftFile file(path, force);
  file.open(asks_for_gzip(path));
  const std::uint64_t count = export_lines(
      index, [&](std::string_view lines) { file.write(lines); }, progress);
  file.publish();
  return count;
}

}  // namespace nearstone::formats
