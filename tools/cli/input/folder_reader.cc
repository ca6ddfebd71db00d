// Reads a folder of text files, each of which is an item.
#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "input/decoder.h"
#include "input/folder_walk.h"
#include "input/line_reader.h"
#include "input/reader.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::string_view leave_out = "; or choose the files, as in --include '*.txt'";

// A file is held once, and as much again is left for the listings.
constexpr std::size_t parts = 2;
constexpr std::size_t most_files = 4096;  // In a batch, which does not count their paths.

// One folder may hold files of several encodings, so a byte-order mark outranks --encoding.
std::optional<std::string> encoding_by_mark(std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "utf-16";
  if (start.starts_with(byte_order_mark)) return "utf-8";
  return {};
}

class FolderReader : public Reader {
 public:
  FolderReader(const std::string& path, std::string id_prefix, Schema& schema)
      : root_(path.ends_with('/') ? path : path + '/'),
        id_prefix_(std::move(id_prefix)),
        schema_(schema),
        walk_(path, schema.room.available(ReadingRoom::Use::text) / parts) {
    schema.require_type(ValueType::text, {path});
    schema.has_path_ids = true;
  }

  void read(Batch& batch) override {
    batch.type = ValueType::text;
    while (!batch.is_full() && batch.rows() < most_files) {
      const std::optional<std::string> name = next_included();
      if (!name) break;
      const std::string& path = batch.files.emplace_back(root_ + *name);
      batch.add_id(schema_.to_id(id_prefix_ + *name, IdType::string, {path}));
      batch.documents.push_back(text_of(path, batch));
      batch.positions.push_back(rows_++);
    }
    if (batch.rows() == 0 && walk_.passed_over() > 0) {
      const auto& first = walk_.first_passed_over();
      schema_.remarks.push_back(
          fmt::format("Passed over in {}: {}{}", root_, listed(first),
                      walk_.passed_over() > first.size()
                          ? fmt::format(" and {} more", walk_.passed_over() - first.size())
                          : ""));
    }
  }

 private:
  std::optional<std::string> next_included() {
    const std::vector<std::string>& patterns = schema_.options.include;
    while (std::optional<std::string> name = walk_.next()) {
      const auto matches = [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), name->c_str(), FNM_CASEFOLD) == 0;
      };
      if (patterns.empty() || std::ranges::any_of(patterns, matches)) return name;
    }
    return {};
  }

  std::string_view text_of(const std::string& path, Batch& batch) {
    const std::size_t start = batch.text.size();
    std::string_view text = load(path, {}, batch);
    const auto marked = encoding_by_mark(text);
    if (const auto encoding = marked ? marked : schema_.options.encoding;
        encoding && encoding != "utf-8") {
      batch.text.resize(start);
      text = load(path, encoding, batch);
    }
    take_any(text, {byte_order_mark});
    refuse_binary(text, {path}, leave_out);
    require_utf8(text, {path}, leave_out);
    return text;
  }

  std::string_view load(const std::string& path, const std::optional<std::string>& encoding,
                        Batch& batch) {
    ByteSource source(path, path.ends_with(".gz") || path.ends_with(".GZ"));
    const Place place = source.place();
    std::optional<Decoder> decoder;
    if (encoding) decoder.emplace(source, *encoding);
    const std::size_t room = schema_.room.available(ReadingRoom::Use::text) / parts;
    std::size_t size = 0;
    for (bool more = true; more;) {
      const std::size_t count =
          decoder ? decoder->read(piece_, place) : source.read(piece_.data(), piece_.size());
      more = decoder ? count > 0 : count == piece_.size();
      size += count;
      if (size > max_document_bytes) refuse_long_document(place);
      // Past the room the file is only measured, so that the error can say what would do.
      if (size <= room) batch.append_text({piece_.data(), count});
    }
    schema_.room.claim(ReadingRoom::Use::text, parts * size, place);
    return {batch.text.data() + batch.text.size() - size, size};
  }

  std::string root_;
  std::string id_prefix_;
  Schema& schema_;
  FolderWalk walk_;
  std::vector<char> piece_ = std::vector<char>(piece_bytes);
  std::uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_folder(const std::string& path, std::string id_prefix,
                                    Schema& schema) {
  return std::make_unique<FolderReader>(path, std::move(id_prefix), schema);
}

}  // namespace nearstone::cli
