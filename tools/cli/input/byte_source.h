// The bytes of a file or of standard input, unpacked if they are gzipped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "input/place.h"

struct gzFile_s;

namespace nearstone::cli {

// A read of this size is worth its system call, and stays in the processor's cache.
inline constexpr unsigned piece_bytes = 128 << 10;

// Only a file that repeats the same few bytes comes past this; gzip itself ends at 1,032. Small
// files of that kind, such as arrays of zeros, do no harm.
inline constexpr std::uint64_t max_gzip_expansion = 1000;
inline constexpr std::uint64_t unchecked_gzip_bytes = std::uint64_t{256} << 20;

class ByteSource {
 public:
  // The path "-" is standard input. `may_be_gzipped` is false for a binary file that is not named
  // so, since its first bytes can equal gzip's by chance.
  explicit ByteSource(const std::string& path, bool may_be_gzipped = true);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Place place() const { return {.file = name_}; }

  // Returns fewer bytes than asked for only at the end.
  std::size_t read(void* destination, std::size_t size);
  // How far the file itself has been read; 0 for a pipe.
  [[nodiscard]] std::uint64_t position() const;
  // Known only for a plain file.
  [[nodiscard]] std::optional<std::uint64_t> remaining() const;

  // Makes remaining() known and read_ahead() work, by copying up to `most` bytes of a stream to a
  // temporary file.
  void make_seekable(std::uint64_t most);
  // Reads at `offset` bytes past the current position, which stays where it is.
  void read_ahead(std::uint64_t offset, void* destination, std::size_t size);

 private:
  struct Closer {
    void operator()(std::FILE* file) const;
    void operator()(gzFile_s* file) const;
  };
  [[noreturn]] void fail(std::string_view action) const;
  void check_expansion() const;

  std::string name_;
  std::unique_ptr<std::FILE, Closer> file_;
  std::unique_ptr<gzFile_s, Closer> gzip_;  // Shares the position of file_.
  std::uint64_t unpacked_ = 0;
};

}  // namespace nearstone::cli
