// Writes to standard output and standard error.
#pragma once

#include <string_view>

namespace nearstone::cli {

// Unbuffered. Throws if the bytes cannot be written.
void write_output(std::string_view bytes);

// As they are. A failure is ignored, since there is nowhere left to report it.
void write_diagnostic(std::string_view bytes);

// One line on standard error, made printable.
void write_message(std::string_view text);

}  // namespace nearstone::cli
