// Draws from a file of any size a sample of rows that fits the readers' memory.
#pragma once

#include <cstdint>

#include "input/inputs.h"

namespace nearstone::cli {

struct RowSample {
  Batch batch;  // Without ids.
  std::uint64_t rows_read = 0;
};

// For one file. Every row is equally likely, and the same file gives the same sample.
// Texts and sets take `document_bytes`, or as much as a batch.
RowSample sample_rows(Inputs& inputs, std::size_t document_bytes);

}  // namespace nearstone::cli
