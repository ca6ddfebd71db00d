// The formats that can be written, and how a file's name selects one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "formats/row_writer.h"

namespace nearstone::formats {

enum class Container : std::uint8_t { rows, lines, npy, vecs, bin };

struct FileFormat {
  std::string_view name;  // Also the extension.
  Container container;
  std::optional<RowFormat> rows{};     // Of Container::rows.
  std::optional<ValueType> element{};  // Of vecs and bin.
};

// Each is null if there is none such. A path may end in .gz after the format's name.
const FileFormat* find_file_format(std::string_view name);
const FileFormat* file_format_of(const std::filesystem::path& path);

bool asks_for_gzip(const std::filesystem::path& path);

// "jsonl, csv, ..."
std::string file_format_names();

}  // namespace nearstone::formats
