// Reads JSON Lines: an object on each line, or just a vector or a set.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "formats/item_json.h"
#include "input/csv_rows.h"
#include "input/json_object.h"
#include "input/record_reader.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::size_t max_nesting = 8;  // An object below that is kept as its text.

struct Field {
  std::optional<std::size_t> column{};  // If it is the id or a value.
  std::optional<mapping::AttributeRole> role{};
  std::optional<std::size_t> attribute{};  // From the first value that is no object.
  // If it is an object, whether its fields are looked at. Or else it is kept as text, or left out.
  bool is_opened = false;
};

// By the path, such as "meta.year".
using Fields = std::map<std::string, Field, std::less<>>;

Notation notation_of(const JsonText& value) {
  if (!value.is_string) return Notation::json;
  return value.starts_with_escape ? Notation::json_escaped_string : Notation::json_string;
}

// The fields of the first line give the id and the value. Later lines may order them otherwise, and
// bring more attributes.
class JsonLinesReader : public RecordReader {
 public:
  // A string is held in its line, without its escapes, and in its batch.
  JsonLinesReader(ByteSource& source, Schema& schema, Purpose purpose)
      : RecordReader(source, schema, purpose, 3), fields_(std::make_shared<Fields>()) {
    lines_.end_sample();
  }

  JsonLinesReader(const JsonLinesReader& leader, HelperOf of)
      : RecordReader(of), fields_(leader.fields_) {}

  [[nodiscard]] std::unique_ptr<RecordReader> make_helper() const override {
    return std::make_unique<JsonLinesReader>(*this, HelperOf{*this});
  }

 private:
  bool next_record() override {
    const auto line = lines_.next_filled();
    if (!line) return false;
    record_.place.line = lines_.line();
    const std::span<const JsonField> fields = fields_of(*line);
    if (!plan_->type && plan_->columns.empty()) assign_first_roles(fields);

    const Roles& roles = plan_->roles;
    found_.assign(plan_->columns.size(), nullptr);
    cells_.resize(found_.size());
    record_.attributes.clear();
    ++records_;
    objects_ = 0;
    usual_.resize(fields.size());
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const JsonField& value = fields[i];
      if (usual_[i] == nullptr || usual_[i]->first != value.name) usual_[i] = find(value.name);
      if (usual_[i] == nullptr) continue;
      if (const auto column = usual_[i]->second.column) {
        if (found_[*column] != nullptr) place_of(*column).fail("the field appears twice");
        found_[*column] = &value;
        cells_[*column] = value.text;
      }
      take_attributes(*usual_[i], value, 0);
    }
    for (const std::size_t column : roles.values) (void)require(column);
    if (roles.id) record_.id_written_as = id_type_of(require(*roles.id), place_of(*roles.id));
    if (!roles.values.empty()) record_.value_is_string = found_[roles.values.front()]->is_string;
    record_.cells = cells_;
    return true;
  }

  std::span<const JsonField> fields_of(std::string_view line) {
    const Place& place = record_.place;
    if (line.size() > piece_bytes) {
      require_lead();
      schema_.room.claim(ReadingRoom::Use::json_structure, bytes_to_index_json(line), place);
    }
    if (!line.starts_with('[')) return parser_.parse(line, place);
    if (trimmed(line.substr(1)).find_first_not_of("[{") != 0) {
      place.fail(
          "this is one JSON array, but JSON Lines has an item on each line; "
          "convert it with: jq -c '.[]'");
    }
    if (purpose_ == Purpose::updates || purpose_ == Purpose::attributes) {
      place.fail(R"(this is an array, but attributes need names, as in {"year": 2024})");
    }
    const bool is_set = schema_.type == ValueType::set || schema_.type == ValueType::weights;
    bare_list_ = {{line}, is_set ? "set" : "vector"};
    return {&bare_list_, 1};
  }

  void assign_first_roles(std::span<const JsonField> fields) {
    std::vector<Column>& columns = plan_->columns;
    columns.resize(fields.size());
    for (std::size_t i = 0; i < fields.size(); ++i) {
      columns[i].name = fields[i].name;
      columns[i].see(fields[i].text);
    }
    assign_roles(RecordKind::json_object, record_.place);
    const Roles& roles = plan_->roles;
    for (const std::size_t column : roles.values) (*fields_)[columns[column].name].column = column;
    if (roles.id) (*fields_)[columns[*roles.id].name].column = roles.id;
    for (const auto& role : roles.attributes) {
      const std::string& name = columns[role.column].name;
      give_role((*fields_)[name], name, role);
    }
    for (const std::size_t column : roles.unused) {
      give_role((*fields_)[columns[column].name], columns[column].name, {});
    }
  }

  void give_role(Field& field, std::string_view path, std::optional<mapping::AttributeRole> role) {
    field.is_opened = role ? role->type != AttributeType::string : has_wanted_fields(path);
    field.role = std::move(role);
    if (!field.role && !field.is_opened) schema_.note_unused(path);
  }

  // For an object that is not wanted as a whole.
  [[nodiscard]] bool has_wanted_fields(std::string_view path) const {
    if (purpose_ == Purpose::queries) return false;
    const std::string start = folded(path) + '.';
    const auto lies_within = [&](const std::string& name) {
      return name.find('.') != std::string::npos && folded(name).starts_with(start);
    };
    if (const auto& listed = schema_.options.attributes) {
      return std::ranges::any_of(*listed, lies_within);
    }
    return std::ranges::any_of(schema_.attributes, lies_within, &AttributeInfo::name);
  }

  // Null for a field that is left out and not worth remembering.
  Fields::value_type* find(std::string_view path, const Field* parent = nullptr) {
    if (const auto known = fields_->find(path); known != fields_->end()) return &*known;
    require_lead();
    const std::string name = folded(path);
    Field field{.column = parent == nullptr ? column_named(name) : std::nullopt};
    if (!field.column) give_role(field, path, choose_role(path, parent));
    const bool is_wanted = field.column || field.role;
    if (!is_wanted && (fields_->size() >= max_columns || path.size() > max_attribute_name_bytes)) {
      return nullptr;
    }
    if (fields_->size() == 2 * max_columns) {
      record_.place.fail(
          fmt::format("the objects have more than {} names, the limit", 2 * max_columns));
    }
    return &*fields_->emplace(path, std::move(field)).first;
  }

  [[nodiscard]] std::optional<std::size_t> column_named(const std::string& name) {
    const Roles& roles = plan_->roles;
    if (by_folded_name_.empty()) {
      for (const std::size_t i : roles.values) by_folded_name_[folded(plan_->columns[i].name)] = i;
      if (roles.id) by_folded_name_[folded(plan_->columns[*roles.id].name)] = *roles.id;
    }
    if (const auto alike = by_folded_name_.find(name); alike != by_folded_name_.end()) {
      return alike->second;
    }
    if (name == "id" && !roles.id)
      record_.place.fail("this line has an id, but the first has none");
    return {};
  }

  [[nodiscard]] std::optional<mapping::AttributeRole> choose_role(std::string_view path,
                                                                  const Field* parent) const {
    if (purpose_ == Purpose::updates && schema_.type &&
        folded(path) == formats::field_of(*schema_.type)) {
      return {};
    }
    auto role = plan_->roles.later_fields.choose(path, record_.place);
    if (role || parent == nullptr || !parent->role) return role;
    // An object that is wanted brings all its fields.
    return mapping::AttributeChooser({}, {}).choose(path, record_.place);
  }

  void take_attributes(Fields::value_type& entry, const JsonField& value, std::size_t depth) {
    auto& [path, field] = entry;
    if (field.is_opened && !value.is_string && value.text.starts_with('{') && depth < max_nesting) {
      for (const JsonField& inner : open_object(value.text)) {
        auto* inner_entry = find(fmt::format("{}.{}", path, inner.name), &field);
        if (inner_entry != nullptr) take_attributes(*inner_entry, inner, depth + 1);
      }
      return;
    }
    if (!field.role) return;
    if (!field.attribute) {
      require_lead();
      field.attribute = add_attribute(path, *field.role, record_.place);
    }
    last_records_.resize(plan_->attributes.size());
    if (std::exchange(last_records_[*field.attribute], records_) == records_) {
      Place place = record_.place;
      place.column = path;
      place.fail("the field appears twice; the letter case of names does not count");
    }
    record_.attributes.push_back({*field.attribute, value.text, notation_of(value)});
  }

  // The fields are copied, with their strings, since the next object reuses the parser.
  std::span<const JsonField> open_object(std::string_view text) {
    if (objects_ == 0) {
      inner_text_.clear();
      inner_fields_.clear();
      inner_bytes_ = 0;
    }
    ++objects_;
    const std::span<const JsonField> fields = inner_parser_.parse(text, record_.place);
    std::size_t size = line_padding;
    for (const JsonField& field : fields) {
      size += field.name.size() + (field.is_string ? field.text.size() : 0);
    }
    inner_bytes_ += size + (fields.size() + 2) * sizeof(JsonField);
    if (inner_bytes_ + text.size() > piece_bytes) {
      require_lead();
      schema_.room.claim(ReadingRoom::Use::json_objects,
                         inner_bytes_ + text.size() + bytes_to_index_json(text), record_.place);
    }
    std::string& kept = inner_text_.emplace_back();
    kept.reserve(size);
    const auto keep = [&](std::string_view& view) {
      kept += view;
      view = std::string_view(kept).substr(kept.size() - view.size());
    };
    std::vector<JsonField>& copies = inner_fields_.emplace_back(fields.begin(), fields.end());
    for (JsonField& field : copies) {
      keep(field.name);
      if (field.is_string) keep(field.text);
    }
    kept.append(line_padding, ' ');
    return copies;
  }

  [[nodiscard]] const JsonField& require(std::size_t column) const {
    if (found_[column] == nullptr) place_of(column).fail("the field is missing");
    return *found_[column];
  }

  std::shared_ptr<Fields> fields_;
  std::map<std::string, std::size_t> by_folded_name_;  // The id and the values.
  std::vector<Fields::value_type*> usual_;             // Those of the line before, by position.

  JsonObjectParser parser_;
  JsonField bare_list_;
  std::vector<const JsonField*> found_;
  std::vector<std::string_view> cells_;
  std::uint64_t records_ = 0;
  std::vector<std::uint64_t> last_records_;  // For each attribute, the last that had it.

  // Of the objects within the current line.
  JsonObjectParser inner_parser_;
  std::size_t objects_ = 0;
  std::size_t inner_bytes_ = 0;
  std::deque<std::string> inner_text_;
  std::deque<std::vector<JsonField>> inner_fields_;
};

}  // namespace

std::unique_ptr<RecordReader> read_json_lines(ByteSource& source, Schema& schema, Purpose purpose) {
  return std::make_unique<JsonLinesReader>(source, schema, purpose);
}

}  // namespace nearstone::cli
