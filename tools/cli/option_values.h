// Reads the values of options. Each function throws an Error that says what it expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "output/result_writer.h"

namespace nearstone::cli {

[[noreturn]] void refuse_option(std::string_view text, std::string_view expected);

std::uint64_t to_whole(std::string_view text);
std::uint64_t to_positive(std::string_view text);
double to_real(std::string_view text);
std::vector<double> to_corner(std::string_view text);
std::vector<std::string> to_names(std::string_view text);
RowFormat to_output_format(std::string_view text);

}  // namespace nearstone::cli
