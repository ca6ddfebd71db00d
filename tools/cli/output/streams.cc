// Writes to standard output and standard error.
#include "output/streams.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "formats/escape.h"
#include "nearstone/error.h"

namespace nearstone::cli {

void write_output(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    const std::error_code cause(errno, std::generic_category());
    throw Error(Errc::io, "cannot write to standard output: " + cause.message());
  }
}

void write_diagnostic(std::string_view bytes) {
  (void)std::fwrite(bytes.data(), 1, bytes.size(), stderr);
}

void write_message(std::string_view text) { write_diagnostic(formats::printable(text) + '\n'); }

}  // namespace nearstone::cli
