// Draws from a file of any size a sample of rows that fits the readers' memory.
#include "input/row_sample.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <random>

namespace nearstone::cli {
namespace {

constexpr std::size_t fewest_vectors = 100;  // What calibration needs.
constexpr std::size_t most_rows = 2000;

struct Row {
  std::string bytes;
  std::uint64_t position = 0;
  std::string file;  // Only in a folder.
};

void fill(Batch& batch, const std::multimap<std::uint64_t, Row>& rows, std::size_t bytes) {
  batch.text.reserve(is_document(batch.type) ? bytes : 0);
  std::byte* values = batch.resize(rows.size()).data();
  batch.positions.clear();
  for (const auto& [lot, row] : rows) {
    batch.positions.push_back(row.position);
    if (!row.file.empty()) batch.files.push_back(row.file);
    if (is_document(batch.type)) {
      batch.add_document(row.bytes, {});
    } else {
      std::memcpy(values, row.bytes.data(), row.bytes.size());
      values += row.bytes.size();
    }
  }
}

}  // namespace

// Each row draws a lot, and those with the lowest are kept.
RowSample sample_rows(Inputs& inputs, std::size_t document_bytes) {
  RowSample sample;
  std::multimap<std::uint64_t, Row> kept;
  std::size_t bytes = 0;
  std::uint64_t first_lost = std::numeric_limits<std::uint64_t>::max();
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): meant to repeat.
  while (const Batch* batch = inputs.next()) {
    sample.batch = {.type = batch->type,
                    .dimensions = batch->dimensions,
                    .file = batch->file,
                    .has_lines = batch->has_lines};
    const bool has_documents = is_document(batch->type);
    const std::size_t fewest_rows = has_documents ? 1 : fewest_vectors;
    const std::size_t most_bytes = std::max(batch_bytes, has_documents ? document_bytes : 0);
    for (std::size_t row = 0; row < batch->rows(); ++row, ++sample.rows_read) {
      const std::uint64_t lot = random();
      if (lot >= first_lost) continue;
      const std::string_view value = batch->matrix().row(row).bytes();
      kept.emplace(lot, Row{std::string(value), batch->positions[row],
                            batch->files.empty() ? "" : batch->files[row]});
      bytes += value.size();
      while (kept.size() > most_rows || (bytes > most_bytes && kept.size() > fewest_rows)) {
        const auto last = kept.extract(std::prev(kept.end()));
        first_lost = last.key();
        bytes -= last.mapped().bytes.size();
      }
    }
  }
  fill(sample.batch, kept, bytes);
  return sample;
}

}  // namespace nearstone::cli
