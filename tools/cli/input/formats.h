// The formats that can be read, and how a file's name selects one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "input/reader.h"

namespace nearstone::cli {

enum class Syntax : std::uint8_t { binary, records, lines };

struct InputFormat {
  std::string_view name;  // Also the extension.
  Syntax syntax;
  std::unique_ptr<Reader> (*open)(ByteSource& source, Schema& schema);
};

struct InputFile {
  std::string path;
  const InputFormat* format = nullptr;  // Null for a folder.
  bool may_be_gzipped = false;
};

// Each is null if there is none such.
const InputFormat* find_format(std::string_view name);
const InputFormat* format_of_path(const std::string& path);

// Takes the format from `format_name`, or else from the path.
InputFile identify_input(const std::string& path, const std::optional<std::string>& format_name);

// "npy, fvecs, ..."
std::string input_format_names();

}  // namespace nearstone::cli
