// The formats that can be written, and how a file's name selects one.
#include "formats/file_format.h"

#include <algorithm>
#include <array>

#include "formats/attribute_fields.h"

namespace nearstone::formats {
namespace {

constexpr auto file_formats = std::to_array<FileFormat>({
    {"jsonl", Container::rows, RowFormat::jsonl},
    {"ndjson", Container::rows, RowFormat::jsonl},
    {"csv", Container::rows, RowFormat::csv},
    {"tsv", Container::rows, RowFormat::tsv},
    {"npy", Container::npy},
    {"fvecs", Container::vecs, {}, ValueType::float32},
    {"bvecs", Container::vecs, {}, ValueType::uint8},
    {"fbin", Container::bin, {}, ValueType::float32},
    {"u8bin", Container::bin, {}, ValueType::uint8},
    {"i8bin", Container::bin, {}, ValueType::int8},
    {"txt", Container::lines},
    {"text", Container::lines},
});

}  // namespace

const FileFormat* find_file_format(std::string_view name) {
  const auto* format = std::ranges::find(file_formats, in_lower_case(name), &FileFormat::name);
  return format == file_formats.end() ? nullptr : format;
}

const FileFormat* file_format_of(const std::filesystem::path& path) {
  const std::string name = asks_for_gzip(path) ? path.stem() : path.filename();
  const std::size_t dot = name.rfind('.');
  return dot == std::string::npos ? nullptr : find_file_format(name.substr(dot + 1));
}

bool asks_for_gzip(const std::filesystem::path& path) {
  return in_lower_case(path.extension().native()) == ".gz";
}

std::string file_format_names() {
  std::string names;
  for (const FileFormat& format : file_formats) {
    names.append(names.empty() ? "" : ", ").append(format.name);
  }
  return names;
}

}  // namespace nearstone::formats
