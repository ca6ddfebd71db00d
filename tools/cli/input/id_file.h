// Reads a file of ids: one on each line, or JSON Lines with the field `id`.
#pragma once

#include <optional>
#include <string>

#include "input/byte_source.h"
#include "input/json_object.h"
#include "input/line_reader.h"
#include "input/schema.h"

namespace nearstone::cli {

class IdFile {
 public:
  IdFile(const std::string& path, Schema& schema);

  // Empty at the end.
  std::optional<Id> next();
  // Of the id last returned.
  [[nodiscard]] Place place() const { return lines_.place(); }

 private:
  Schema& schema_;
  ByteSource source_;
  LineReader lines_;
  JsonObjectParser parser_;
  bool is_json_ = false;
  IdType written_as_ = IdType::uint64;
};

}  // namespace nearstone::cli
