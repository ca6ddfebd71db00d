// An open file whose failures become errors that name it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "storage/keys.h"

namespace nearstone::storage {

// Throws "cannot <action> <path>: <cause>", with the code that fits the cause.
[[noreturn]] void throw_io_error(std::string_view action, const std::filesystem::path& path,
                                 std::error_code cause);

// The system's, for work beside an index, whose own folder may be read-only.
std::filesystem::path temporary_folder();

// The rest of a file from `offset` on; empty if there is no file.
std::optional<std::string> read_if_there(const std::filesystem::path& path,
                                         std::int64_t offset = 0);

class File {
 public:
  // `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  // A file in `folder` that has no name, so that it vanishes however the process ends.
  static File temporary(const std::filesystem::path& folder);

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Fewer bytes than asked for means that the file ends there.
  std::size_t read(std::uint64_t offset, char* out, std::size_t size) const;
  void append(Bytes bytes) const;
  void sync() const;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace nearstone::storage
