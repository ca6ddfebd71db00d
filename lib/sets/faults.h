// Finds what is wrong with a document.
#pragma once

#include <optional>
#include <string>

#include "nearstone/options.h"

namespace nearstone::sets {

std::optional<std::string> fault_of(Vector document);

// Throws if one of the rows is a document too long for `memory`, and names it by its count from
// `first_row` if there is one.
void require_memory_for(Matrix rows, Shingle shingle, std::size_t memory,
                        std::optional<std::uint64_t> first_row);

}  // namespace nearstone::sets
