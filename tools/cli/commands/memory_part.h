// The part of --memory that one handle or builder gets.
#pragma once

#include <cstddef>
#include <functional>

#include "request.h"

namespace nearstone::cli {

using UseMemory = std::function<void(std::size_t memory)>;

// Each calls `use` with the part. If the library finds that too small, the error names the whole
// --memory that would do.

// What is left while the request's files, which hold values of this type, are read.
void with_memory_beside_reading(const Request& request, ValueType type, const UseMemory& use);
// Half, if the request has two indexes.
void with_memory_of_each_index(const Request& request, const UseMemory& use);

}  // namespace nearstone::cli
