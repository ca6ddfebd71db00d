// The rows of all the files that one command reads, in batches.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/attribute_file.h"
#include "input/formats.h"
#include "input/id_file.h"
#include "input/reader.h"
#include "nearstone/options.h"

namespace nearstone::cli {

// Whether any of the files is a table or JSON Lines, whose lines may need the reading share.
bool has_records(std::span<const std::string> paths, const InputOptions& options);

class Inputs {
 public:
  // Checks at once that every file exists and has a known format, but reads nothing yet.
  Inputs(std::span<const std::string> paths, Schema schema);

  // Null at the end. A batch has at least one row, and is valid until the next call.
  const Batch* next();

  [[nodiscard]] const Schema& schema() const { return schema_; }
  // No rows, of the type and length of the file last read. An empty array tells those too.
  [[nodiscard]] Matrix no_rows() const;
  // In bytes where the sizes of all files are known, or else in rows.
  [[nodiscard]] Progress progress(std::string_view stage) const;

 private:
  void check_options() const;
  bool open_next_file();
  [[nodiscard]] std::string id_prefix(const std::string& folder) const;
  void limit_rows();
  void attach_ids();
  void require_ids_throughout();
  IdFile* id_file();

  Schema schema_;
  std::vector<InputFile> files_;
  std::size_t next_file_ = 0;
  std::unique_ptr<ByteSource> source_;  // Null for a folder.
  std::unique_ptr<Reader> reader_;
  std::unique_ptr<IdFile> id_file_;
  std::unique_ptr<AttributeFile> attribute_file_;
  Batch batch_;
  std::optional<bool> has_ids_;
  std::uint64_t rows_ = 0;
  std::uint64_t finished_bytes_ = 0;
  std::optional<std::uint64_t> total_bytes_ = 0;
};

}  // namespace nearstone::cli
