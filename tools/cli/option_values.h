// Reads the values of options. Each function throws an Error that says what it expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "input/options.h"
#include "output/result_writer.h"

namespace nearstone::cli {

std::uint64_t to_whole(std::string_view text);
std::uint64_t to_positive(std::string_view text);
double to_real(std::string_view text);
std::vector<double> to_corner(std::string_view text);
std::vector<std::string> to_names(std::string_view text);
char to_delimiter(std::string_view text);
char to_decimal_mark(std::string_view text);
FirstRow to_first_row(std::string_view text);
OutputFormat to_output_format(std::string_view text);

}  // namespace nearstone::cli
