// A binary file gives rows that it has the bytes for, or an error. The input is a byte for the
// format, one for what the index expects, and the file.

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "input/formats.h"
#include "tests/fuzz/target.h"

namespace nearstone::fuzz {
namespace {

using namespace std::string_literals;

constexpr std::array format_names{"npy", "fvecs", "bvecs", "fbin", "u8bin", "i8bin"};

std::string file_with(Bytes bytes) {
  static const int file = memfd_create("array", 0);
  require(ftruncate(file, 0) == 0 &&
          pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return fmt::format("/proc/self/fd/{}", file);
}

void run(Bytes input) {
  const char* format = format_names.at(take_byte(input) % format_names.size());
  const unsigned choices = take_byte(input);
  cli::Schema schema;
  if ((choices & 1) != 0) schema.type = ValueType::bits;
  if (choices >= 8) schema.dimensions = choices / 8;
  try {
    // As with a pipe, the size of what may be gzipped is not known beforehand.
    cli::ByteSource source(file_with(input), (choices & 2) != 0);
    const auto reader = cli::find_format(format)->open(source, schema);
    cli::Batch batch{.most_rows = (choices & 4) != 0 ? 2 : cli::batch_rows};
    for (std::size_t rows = 0; reader->read(batch), batch.rows() > 0; batch.clear()) {
      rows += batch.rows();
      require(rows <= input.size() || input.starts_with("\x1f\x8b"));
      batch.dimensions = schema.row_length.value();
      for (std::size_t row = 0; row < batch.rows(); ++row) touch(batch.matrix().row(row).bytes());
    }
  } catch (const Error& error) {
    require(error.code() != Errc::io);
  }
}

Seeds seeds() {
  const std::string three("\3\0\0\0", 4);
  const auto row = [&](std::size_t bytes) { return three + std::string(3 * bytes, '\1'); };
  Seeds all{"\1\0"s + row(4) + row(4), "\2\0"s + row(1) + row(1), "\3\0"s + three + row(12),
            "\4\0"s + three + row(3), "\5\0"s + three + row(3)};
  for (const Bytes type : {"<f2", ">f4", "<f8", "<f16", "|u1", ">i2", "=u4", "<u8", "|b1"}) {
    for (const Bytes rest :
         {"False, 'shape': (2, 3)", "True, 'shape': (3L, 2L)", "False, 'shape': (6,)"}) {
      const std::string header =
          fmt::format("{{'descr': '{}', 'fortran_order': {}, }}\n", type, rest);
      all.push_back("\0\0\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header +
                    std::string(6 * std::stoul(std::string(type.substr(2))), '\1'));
    }
  }
  return all;
}

}  // namespace

constexpr Target arrays{"arrays", seeds, run};

}  // namespace nearstone::fuzz
