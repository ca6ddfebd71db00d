// A file that appears whole and on disk, or not at all.
#pragma once

#include <filesystem>
#include <string_view>

struct gzFile_s;

namespace nearstone::formats {

// `cause` is a value of errno.
[[noreturn]] void fail_to_write(std::string_view file, int cause);

// Written under a hidden name beside its destination, and removed unless it is published.
class DraftFile {
 public:
  // Without `force`, a file that is there already gives Errc::already_exists.
  DraftFile(std::filesystem::path name, bool force);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  void open(bool gzip);
  void write(std::string_view bytes);
  // Puts all of it on disk, so that little can still go wrong in publish().
  void finish();
  void publish();

  // Known once it is open.
  [[nodiscard]] const std::filesystem::path& destination() const { return destination_; }

 private:
  void sync_folder() const;
  [[noreturn]] void fail(int cause) const;

  std::filesystem::path name_;  // As the caller wrote it.
  bool force_;
  std::filesystem::path destination_;
  std::filesystem::path draft_;
  int descriptor_ = -1;
  gzFile_s* stream_ = nullptr;
};

}  // namespace nearstone::formats
