// Reads a file of ids: one on each line, or JSON Lines with the field `id`.
#include "input/id_file.h"

#include "input/column.h"
#include "words.h"

namespace nearstone::cli {

IdFile::IdFile(const std::string& path, Schema& schema)
    : schema_(schema), source_(path), lines_(source_, schema.options.encoding) {
  std::optional<std::string_view> line = lines_.next_filled();
  // A brace alone is not enough: Windows writes GUIDs in braces.
  is_json_ = line && line->starts_with('{') && trimmed(line->substr(1)).starts_with('"');
  Column sample;
  for (; line && !is_json_; line = lines_.next_filled()) sample.see(*line);
  written_as_ = sample.id_type();
  lines_.end_sample();
}

std::optional<Id> IdFile::next() {
  const auto line = lines_.next_filled();
  if (!line) return {};
  if (!is_json_) return schema_.to_id(*line, written_as_, place());
  for (const JsonField& field : parser_.parse(*line, place())) {
    if (field.name == "id" || folded(field.name) == "id") {
      return schema_.to_id(field.text, id_type_of(field, place()), place());
    }
  }
  place().fail("the field 'id' is missing");
}

}  // namespace nearstone::cli
