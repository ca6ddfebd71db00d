// Turns records of text cells, from a table or from JSON Lines, into batches.
#include "input/record_reader.h"

#include <fmt/core.h>

#include <utility>

#include "input/bits.h"
#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {
namespace {

LongLines long_lines(Schema& schema, Purpose purpose, std::size_t copies) {
  if (purpose == Purpose::attributes) {
    return {schema.room, copies, max_record_bytes, ReadingRoom::Use::attributes_file};
  }
  // Escapes and quotes make a line longer than the document in it.
  return {schema.room, copies,
          schema.may_hold_documents() ? 2 * max_document_bytes : max_record_bytes};
}

}  // namespace

RecordReader::RecordReader(ByteSource& source, Schema& schema, Purpose purpose, std::size_t copies)
    : schema_(schema),
      purpose_(purpose),
      lines_(source, schema.options.encoding, long_lines(schema, purpose, copies)),
      plan_(std::make_shared<RecordPlan>(schema)) {
  const std::optional<char> mark = schema.options.decimal_mark;
  plan_->number_style = {mark.value_or('.'), mark.has_value()};
  plan_->decimal_mark_is_shown = mark.has_value();
}

RecordReader::RecordReader(HelperOf of)
    : schema_(of.leader.schema_),
      purpose_(of.leader.purpose_),
      lines_(of.leader.lines_.place().file),
      plan_(of.leader.plan_),
      may_lead_(false) {}

bool RecordReader::read_row(Batch& batch) {
  if (!next_record()) return false;
  if (!plan_->type) settle_type();
  const Roles& roles = plan_->roles;
  batch.type = plan_->type.value_or(roles.type);
  if (is_document(batch.type)) {
    const Place place = place_of(roles.values.front());
    batch.add_document(document_of(place), place);
  } else if (!roles.values.empty()) {
    append_vector(batch);
  }
  if (roles.id) {
    batch.add_id(
        schema_.to_id(record_.cells[*roles.id], record_.id_written_as, place_of(*roles.id)));
  }
  if (!record_.attributes.empty() || !batch.attributes.empty()) append_attributes(batch);
  batch.positions.push_back(record_.place.line.value_or(0));
  return true;
}

void RecordReader::assign_roles(RecordKind kind, const Place& file) {
  plan_->roles = schema_.choose_roles(plan_->columns, kind, purpose_, file);
  if (kind == RecordKind::json_object) return;
  for (const std::size_t column : plan_->roles.unused) {
    schema_.note_unused(plan_->columns[column].name);
  }
}

std::size_t RecordReader::add_attribute(std::string_view field, mapping::AttributeRole role,
                                        const Place& place) {
  role.type = plan_->roles.later_fields.stated_type(field);
  return plan_->attributes.add(field, role, place);
}

Place RecordReader::place_of(std::size_t column) const {
  Place place = record_.place;
  place.column = plan_->columns[column].name;
  return place;
}

void RecordReader::append_attributes(Batch& batch) {
  const AttributeColumns& columns = plan_->attributes;
  if (!columns.are_settled(record_.attributes)) settle_attributes();
  if (const std::size_t bytes = columns.bytes_needed(record_.attributes)) {
    require_lead();
    schema_.room.claim(ReadingRoom::Use::lists, bytes, record_.place);
  }
  columns.convert(record_.attributes, attributes_, lists_, record_.place);
  batch.attributes.resize(batch.rows());  // Earlier lines of JSON may have had none.
  // A copy takes just the memory that it needs, but a large row is not to be held twice.
  const bool is_large = attributes_.bytes().size() > piece_bytes;
  batch.add_attributes(is_large ? std::exchange(attributes_, {}) : attributes_);
}

void RecordReader::settle_attributes() {
  require_lead();
  AttributeColumns& columns = plan_->attributes;
  columns.see(record_.attributes, lists_);
  const std::unique_ptr<RecordReader> scout = make_helper();
  scout->may_lead_ = true;  // Nothing else runs meanwhile.
  scout->start_over(lines_.look_ahead());
  try {
    while (scout->next_record()) columns.see(scout->record_.attributes, lists_);
  } catch (const Error&) {
    // The sample ends here. If the row is bad and not just cut off, it is reported in its turn.
  }
  columns.settle({plan_->number_style.decimal_mark, plan_->decimal_mark_is_shown},
                 record_.place.file);
}

void RecordReader::settle_type() {
  const Roles& roles = plan_->roles;
  plan_->type = roles.type;
  if (roles.type == ValueType::set || roles.type == ValueType::weights) {
    tokens_.emplace(roles.type);
  }
  if (is_document(roles.type)) return;
  lines_.limit_lines(max_record_bytes);
  if (roles.values.empty()) return;
  const std::size_t column = roles.values.front();
  const std::string_view cell = record_.cells[column];
  const bool may_be_hex = roles.values.size() == 1 && is_one_word(cell) && !parse_truth(cell);
  if (may_be_hex && schema_.type == ValueType::bits) {
    plan_->type = ValueType::bits;
  } else if (may_be_hex && roles.value_is_list && !is_number(cell) && cell.size() >= 4 &&
             cell.find_first_not_of("0123456789abcdefABCDEFx") == std::string_view::npos) {
    place_of(column).fail(fmt::format("{} is not a number; for hex strings, build with --type bits",
                                      in_quotes(cell)));
  }
}

std::string_view RecordReader::document_of(const Place& place) {
  const std::string_view cell = record_.cells[plan_->roles.values.front()];
  if (!tokens_) {
    if (record_.value_is_string == false) {
      place.fail(fmt::format("the text is {}; it must be a string", in_quotes(cell)));
    }
    return cell;
  }
  const std::string_view text = trimmed(cell);
  const std::optional<char> separator =
      record_.value_is_string == false ? std::nullopt : schema_.options.set_separator;
  // A short set cannot need more than the process has to spare.
  if (text.size() > piece_bytes / 8) {
    schema_.room.claim(ReadingRoom::Use::tokens,
                       tokens_->bytes_needed(text, separator.value_or(',')), place);
  }
  if (separator) return tokens_->split(text, *separator);
  if (starts_like_json(text)) return tokens_->parse_json(text, place);
  if (text.empty()) return {};
  place.fail(fmt::format(
      R"({} is not JSON such as ["a", 7] or {{"a": 2}}{})", in_quotes(text),
      record_.value_is_string == false
          ? ""
          : "; pass --set-separator with what separates its tokens, or --columns if it is no set"));
}

void RecordReader::append_vector(Batch& batch) {
  const Roles& roles = plan_->roles;
  if (batch.type == ValueType::bits) {
    const std::size_t column = roles.values.front();
    const Place place = place_of(column);
    if (record_.value_is_string == false) {
      place.fail(fmt::format("{} is not a hex string in quotes", in_quotes(record_.cells[column])));
    }
    schema_.require_length(read_hex(record_.cells[column], schema_.dimensions, batch.packed, place),
                           place);
    return;
  }
  std::vector<double>& values = batch.numbers;
  values.reserve(batch.most_bytes / sizeof(double) + max_dimensions);
  const std::size_t start = values.size();
  const bool takes_bits = schema_.type == ValueType::bits;
  Place place = record_.place;
  for (const std::size_t column : roles.values) {
    const std::string_view cell = record_.cells[column];
    place.column = plan_->columns[column].name;
    if (roles.value_is_list && takes_bits) {
      read_bit_list(cell, values, place);
    } else if (roles.value_is_list) {
      read_list(cell, values, place);
    } else if (const auto truth = takes_bits ? parse_truth(cell) : std::nullopt) {
      values.push_back(*truth ? 1 : 0);
    } else {
      values.push_back(read_value(cell, plan_->number_style, place));
    }
  }
  schema_.require_length(values.size() - start, record_.place);
  inspect(std::span(values).subspan(start));
}

}  // namespace nearstone::cli
