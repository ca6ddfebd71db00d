// The bytes of a file or of standard input, unpacked if they are gzipped.
#include "input/byte_source.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <vector>

#include "interrupt.h"

namespace nearstone::cli {

void ByteSource::Closer::operator()(std::FILE* file) const { (void)std::fclose(file); }
void ByteSource::Closer::operator()(gzFile_s* file) const { gzclose(file); }

ByteSource::ByteSource(const std::string& path, bool may_be_gzipped)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb")) {
  if (!file_) fail("open it");
  if (!may_be_gzipped) return;
  gzip_.reset(gzdopen(dup(fileno(file_.get())), "rb"));
  if (!gzip_) fail("open it");
  gzbuffer(gzip_.get(), piece_bytes);
}

void ByteSource::fail(std::string_view action) const {
  const std::error_code cause(errno, std::generic_category());
  stop_if_interrupted();
  place().fail(fmt::format("cannot {}: {}", action, cause.message()), Errc::io);
}

std::size_t ByteSource::read(void* destination, std::size_t size) {
  stop_if_interrupted();
  if (!gzip_) {
    const std::size_t count = std::fread(destination, 1, size, file_.get());
    if (std::ferror(file_.get()) != 0) fail("read it");
    return count;
  }
  const std::size_t count = gzfread(destination, 1, size, gzip_.get());
  int status = Z_OK;
  gzerror(gzip_.get(), &status);
  if (status == Z_ERRNO) fail("read it");
  if (status == Z_BUF_ERROR) place().fail("the gzip data is cut off");
  if (status != Z_OK) place().fail("the gzip data is damaged");
  unpacked_ += count;
  if (unpacked_ > unchecked_gzip_bytes) check_expansion();
  return count;
}

void ByteSource::check_expansion() const {
  const z_off_t packed = gzoffset(gzip_.get());  // Negative for a pipe.
  if (packed < 0 || unpacked_ / max_gzip_expansion <= static_cast<std::uint64_t>(packed)) return;
  place().fail(fmt::format(
      "it unpacks to more than {} times its size, the limit; if that is meant, unpack it first",
      max_gzip_expansion));
}

std::uint64_t ByteSource::position() const {
  return std::max<off_t>(0, lseek(fileno(file_.get()), 0, SEEK_CUR));
}

std::optional<std::uint64_t> ByteSource::remaining() const {
  struct stat status {};
  if (gzip_ || fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return status.st_size - ftello(file_.get());
}

void ByteSource::make_seekable(std::uint64_t most) {
  if (remaining()) return;
  std::string path = std::filesystem::temp_directory_path() / "nearstone-XXXXXX";
  const std::string action = fmt::format("copy it to {} (TMPDIR chooses the folder)", path);
  std::unique_ptr<std::FILE, Closer> copy(fdopen(mkstemp(path.data()), "w+b"));
  if (!copy) fail(action);
  unlink(path.c_str());
  std::vector<std::byte> piece(piece_bytes);
  while (const std::size_t count = read(piece.data(), std::min<std::uint64_t>(piece_bytes, most))) {
    if (std::fwrite(piece.data(), 1, count, copy.get()) != count) fail(action);
    most -= count;
  }
  if (std::fflush(copy.get()) != 0 || fseeko(copy.get(), 0, SEEK_SET) != 0) fail(action);
  gzip_.reset();
  file_ = std::move(copy);
}

void ByteSource::read_ahead(std::uint64_t offset, void* destination, std::size_t size) {
  const off_t start = ftello(file_.get()) + static_cast<off_t>(offset);
  const ssize_t count = pread(fileno(file_.get()), destination, size, start);
  if (count < 0) fail("read it");
  if (static_cast<std::size_t>(count) < size) place().fail("it became shorter while being read");
}

}  // namespace nearstone::cli
