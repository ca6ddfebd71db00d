// Reads bit vectors from text.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "input/place.h"

namespace nearstone::cli {

// For "true" and "false", as JSON, Python and spreadsheets spell them.
std::optional<bool> parse_truth(std::string_view text);

// Whether a whole vector is written as one word, and not as a list.
bool is_one_word(std::string_view text);

// As parse_bits, but it fails at `place`.
std::size_t read_hex(std::string_view text, std::optional<std::size_t> dimensions,
                     std::vector<std::byte>& packed, const Place& place);

// Like read_list, but the list may also be of truth values.
void read_bit_list(std::string_view text, std::vector<double>& values, const Place& place);

}  // namespace nearstone::cli
