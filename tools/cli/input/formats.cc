// The formats that can be read, and how a file's name selects one.
#include "input/formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "words.h"

namespace nearstone::cli {
namespace {

template <auto Open, ValueType Type>
std::unique_ptr<Reader> open_typed(ByteSource& source, Schema& schema) {
  return Open(source, schema, Type);
}

constexpr auto formats = std::to_array<InputFormat>({
    {"npy", Syntax::binary, open_npy},
    {"fvecs", Syntax::binary, open_typed<open_vecs, ValueType::float32>},
    {"bvecs", Syntax::binary, open_typed<open_vecs, ValueType::uint8>},
    {"fbin", Syntax::binary, open_typed<open_bin, ValueType::float32>},
    {"u8bin", Syntax::binary, open_typed<open_bin, ValueType::uint8>},
    {"i8bin", Syntax::binary, open_typed<open_bin, ValueType::int8>},
    {"csv", Syntax::records, open_table},
    {"tsv", Syntax::records, open_table},
    {"jsonl", Syntax::records, open_json_lines},
    {"ndjson", Syntax::records, open_json_lines},
    {"txt", Syntax::lines, open_lines},
    {"text", Syntax::lines, open_lines},
});

}  // namespace

const InputFormat* find_format(std::string_view name) {
  const auto* format = std::ranges::find(formats, name, &InputFormat::name);
  return format == formats.end() ? nullptr : format;
}

const InputFormat* format_of_path(const std::string& path) {
  std::string name = folded(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return find_format(name.substr(name.rfind('.') + 1));
}

InputFile identify_input(const std::string& path, const std::optional<std::string>& format_name) {
  const bool named_gzip = folded(path).ends_with(".gz");
  const InputFormat* by_extension = format_of_path(path);
  const InputFormat* format = format_name ? find_format(folded(*format_name)) : by_extension;
  if (format == nullptr) {
    const std::string cause =
        format_name   ? fmt::format("the format {} is unknown", in_quotes(*format_name))
        : path == "-" ? "standard input has no name to tell its format by"
                      : fmt::format("{}: its name does not tell its format", path);
    throw Error(Errc::invalid_argument, fmt::format("{}; pass --input-format with one of: {}",
                                                    cause, input_format_names()));
  }
  return {path, format, format->syntax != Syntax::binary || named_gzip || by_extension == nullptr};
}

std::string input_format_names() {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const InputFormat& format : formats) names.emplace_back(format.name);
  return listed(names);
}

}  // namespace nearstone::cli
