// Exports the items of an index, in any format that `build` reads.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/row_writer.h"
#include "nearstone/index.h"

namespace nearstone::formats {

// Arrays and lines of text hold only values. Unless `values_only` is set, they are refused where
// ids or attributes would be lost. Ids that are just 0, 1, 2, ... need no file: without a
// companion, the rows then come in that order.
struct ExportOptions {
  std::optional<std::string> format{};  // By default the one that the file's name ends in.
  Where where{};
  // The companions of such a file, row by row: an id a line, or JSON Lines if it is named so; and
  // JSON Lines, CSV or TSV with the ids and the attributes.
  std::optional<std::filesystem::path> ids{};
  std::optional<std::filesystem::path> attributes_file{};
  bool values_only = false;  // Leave out the ids and attributes that no companion takes.
  bool round = false;  // Let float64 become the nearest float32, in a format that has no other.
  bool force = false;  // Replace files that are there already.
  ProgressCallback progress{};
  // The columns in which `add` looks for this index's ids and values. No attribute takes their
  // names.
  std::vector<std::string> columns{};
};

struct ExportSummary {
  std::uint64_t count = 0;
  // Cells of CSV or TSV that got an apostrophe, or had control characters spelled out.
  std::uint64_t altered_texts = 0;
};

// A name that ends in .gz is gzipped. Each file appears whole and on disk, and none does before all
// are written. A value that the format cannot hold gives Errc::invalid_value.
ExportSummary export_file(const Index& index, const std::filesystem::path& path,
                          const ExportOptions& options = {});

// The same, with the bytes handed to `write`. The default format is JSON Lines.
ExportSummary export_stream(const Index& index, const Write& write,
                            const ExportOptions& options = {});

}  // namespace nearstone::formats
