// Reads JSON Lines: an object on each line, or just a vector or a set.
#include <algorithm>
#include <map>

#include "input/json_object.h"
#include "input/record_reader.h"
#include "words.h"

namespace nearstone::cli {
namespace {

// The fields of the first line are the columns. Later lines may order them otherwise, and add more.
class JsonLinesReader : public RecordReader {
 public:
  // A string is held in its line, without its escapes, and in its batch.
  JsonLinesReader(ByteSource& source, Schema& schema) : RecordReader(source, schema, 3) {
    lines_.end_sample();
  }

 private:
  std::optional<Record> next_record() override {
    const auto line = lines_.next_filled();
    if (!line) return {};
    Record record{.cells = {}, .place = lines_.place()};
    const std::span<const JsonField> fields = fields_of(*line, record.place);
    if (columns_.empty()) assign_roles(fields, record.place);

    std::ranges::fill(found_, nullptr);
    for (const JsonField& field : fields) {
      const auto column = column_of(field, &field - fields.data(), record.place);
      if (!column) continue;
      if (found_[*column] != nullptr) place_of(*column).fail("the field appears twice");
      found_[*column] = &field;
      cells_[*column] = field.text;
    }
    for (const std::size_t column : roles_.values) (void)require(column);
    if (roles_.id) record.id_written_as = id_type_of(require(*roles_.id), place_of(*roles_.id));
    record.value_is_string = found_[roles_.values.front()]->is_string;
    record.cells = cells_;
    return record;
  }

  std::span<const JsonField> fields_of(std::string_view line, const Place& place) {
    if (line.size() > piece_bytes && schema_.may_hold_documents()) {
      schema_.room.claim(ReadingRoom::Use::json_structure, bytes_to_index_json(line), place);
    }
    if (!line.starts_with('[')) return parser_.parse(line, place);
    if (trimmed(line.substr(1)).find_first_not_of("[{") != 0) {
      place.fail(
          "this is one JSON array, but JSON Lines has an item on each line; "
          "convert it with: jq -c '.[]'");
    }
    const bool is_set = schema_.type == ValueType::set || schema_.type == ValueType::weights;
    bare_list_ = {.name = is_set ? "set" : "vector", .text = line};
    return {&bare_list_, 1};
  }

  void assign_roles(std::span<const JsonField> fields, const Place& place) {
    columns_.resize(fields.size());
    for (std::size_t i = 0; i < fields.size(); ++i) {
      columns_[i].name = fields[i].name;
      columns_[i].see(fields[i].text);
      by_name_.emplace(fields[i].name, i);
    }
    roles_ = schema_.choose_roles(columns_, RecordKind::json_object, place);
    for (const std::size_t column : roles_.values) {
      by_folded_name_.emplace(folded(columns_[column].name), column);
    }
    if (roles_.id) by_folded_name_.emplace(folded(columns_[*roles_.id].name), *roles_.id);
    cells_.resize(fields.size());
    found_.resize(fields.size());
  }

  std::optional<std::size_t> column_of(const JsonField& field, std::size_t position,
                                       const Place& place) {
    if (position < columns_.size() && columns_[position].name == field.name) return position;
    if (const auto same = by_name_.find(field.name); same != by_name_.end()) return same->second;
    const std::string name = folded(field.name);
    if (const auto alike = by_folded_name_.find(name); alike != by_folded_name_.end()) {
      return alike->second;
    }
    if (name == "id" && !roles_.id) place.fail("this line has an id, but the first has none");
    schema_.note_unused(field.name);
    return {};
  }

  [[nodiscard]] const JsonField& require(std::size_t column) const {
    if (found_[column] == nullptr) place_of(column).fail("the field is missing");
    return *found_[column];
  }

  [[nodiscard]] Place place_of(std::size_t column) const {
    Place place = lines_.place();
    place.column = columns_[column].name;
    return place;
  }

  JsonObjectParser parser_;
  JsonField bare_list_;
  std::map<std::string, std::size_t, std::less<>> by_name_;
  std::map<std::string, std::size_t> by_folded_name_;  // Only the columns that have a role.
  std::vector<const JsonField*> found_;
  std::vector<std::string_view> cells_;
};

}  // namespace

std::unique_ptr<Reader> open_json_lines(ByteSource& source, Schema& schema) {
  return std::make_unique<JsonLinesReader>(source, schema);
}

}  // namespace nearstone::cli
