// Draws from a file of any size a sample of rows that fits the readers' memory.
#include "input/row_sample.h"

#include <algorithm>
#include <cstring>
#include <random>

namespace nearstone::cli {
namespace {

constexpr std::size_t fewest_rows = 100;  // What calibration needs.
constexpr std::size_t most_rows = 2000;

}  // namespace

RowSample sample_rows(Inputs& inputs) {
  RowSample sample;
  Batch& kept = sample.batch;
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): meant to repeat.
  while (const Batch* batch = inputs.next()) {
    kept.type = batch->type;
    kept.dimensions = batch->dimensions;
    kept.file = batch->file;
    kept.has_lines = batch->has_lines;
    const std::size_t size = kept.dimensions * size_of(kept.type);
    std::byte* values = kept.resize(std::clamp(batch_bytes / size, fewest_rows, most_rows)).data();
    for (std::size_t row = 0; row < batch->rows(); ++row, ++sample.rows_read) {
      const std::uint64_t slot =
          sample.rows_read < kept.rows() ? sample.rows_read : random() % (sample.rows_read + 1);
      if (slot >= kept.rows()) continue;
      std::memcpy(values + slot * size, batch->matrix().row(row).data, size);
      kept.positions[slot] = batch->positions[row];
    }
  }
  kept.resize(std::min<std::uint64_t>(kept.rows(), sample.rows_read));
  return sample;
}

}  // namespace nearstone::cli
