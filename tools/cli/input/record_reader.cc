// Turns records of text cells, from a table or from JSON Lines, into batches.
#include "input/record_reader.h"

#include <fmt/core.h>

#include "input/bits.h"
#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {

RecordReader::RecordReader(ByteSource& source, Schema& schema, std::size_t copies)
    : schema_(schema),
      // Escapes and quotes make a line longer than the document in it.
      lines_(source, schema.options.encoding,
             schema.may_hold_documents()
                 ? std::optional(LongLines{schema.room, copies, 2 * max_document_bytes})
                 : std::nullopt),
      number_style_{schema.options.decimal_mark.value_or('.'),
                    schema.options.decimal_mark.has_value()} {}

void RecordReader::read(Batch& batch) {
  batch.has_lines = true;
  batch.numbers.clear();
  batch.packed.clear();
  while (!batch.is_full()) {
    const std::optional<Record> record = next_record();
    if (!record) return;
    if (!type_) settle_type(*record);
    batch.type = *type_;
    if (is_document(batch.type)) {
      const Place place = place_of(*record, roles_.values.front());
      batch.add_document(document_of(*record, place), place);
    } else {
      append_vector(*record, batch);
    }
    if (roles_.id) {
      batch.add_id(schema_.to_id(record->cells[*roles_.id], record->id_written_as,
                                 place_of(*record, *roles_.id)));
    }
    batch.positions.push_back(record->place.line.value_or(0));
  }
}

Place RecordReader::place_of(const Record& record, std::size_t column) const {
  Place place = record.place;
  place.column = columns_[column].name;
  return place;
}

void RecordReader::settle_type(const Record& first) {
  type_ = roles_.type;
  if (roles_.type == ValueType::set || roles_.type == ValueType::weights) {
    tokens_.emplace(roles_.type);
  }
  if (is_document(roles_.type)) return;
  lines_.forbid_long_lines();
  const std::size_t column = roles_.values.front();
  const std::string_view cell = first.cells[column];
  const bool may_be_hex = roles_.values.size() == 1 && is_one_word(cell) && !parse_truth(cell);
  if (may_be_hex && schema_.type == ValueType::bits) {
    type_ = ValueType::bits;
  } else if (may_be_hex && roles_.value_is_list && !is_number(cell) && cell.size() >= 4 &&
             cell.find_first_not_of("0123456789abcdefABCDEFx") == std::string_view::npos) {
    place_of(first, column)
        .fail(fmt::format("{} is not a number; for hex strings, build with --type bits",
                          in_quotes(cell)));
  }
}

std::string_view RecordReader::document_of(const Record& record, const Place& place) {
  const std::string_view cell = record.cells[roles_.values.front()];
  if (!tokens_) {
    if (record.value_is_string == false) {
      place.fail(fmt::format("the text is {}; it must be a string", in_quotes(cell)));
    }
    return cell;
  }
  const std::string_view text = trimmed(cell);
  const std::optional<char> separator =
      record.value_is_string == false ? std::nullopt : schema_.options.set_separator;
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
      record.value_is_string == false
          ? ""
          : "; pass --set-separator with what separates its tokens, or --columns if it is no set"));
}

void RecordReader::append_vector(const Record& record, Batch& batch) {
  if (batch.type == ValueType::bits) {
    const std::size_t column = roles_.values.front();
    const Place place = place_of(record, column);
    if (record.value_is_string == false) {
      place.fail(fmt::format("{} is not a hex string in quotes", in_quotes(record.cells[column])));
    }
    schema_.require_length(read_hex(record.cells[column], schema_.dimensions, batch.packed, place),
                           place);
    return;
  }
  std::vector<double>& values = batch.numbers;
  values.reserve(batch_bytes / sizeof(double) + max_columns);
  const std::size_t start = values.size();
  const bool takes_bits = schema_.type == ValueType::bits;
  Place place = record.place;
  for (const std::size_t column : roles_.values) {
    const std::string_view cell = record.cells[column];
    place.column = columns_[column].name;
    if (roles_.value_is_list && takes_bits) {
      read_bit_list(cell, values, place);
    } else if (roles_.value_is_list) {
      read_list(cell, values, place);
    } else if (const auto truth = takes_bits ? parse_truth(cell) : std::nullopt) {
      values.push_back(*truth ? 1 : 0);
    } else {
      values.push_back(read_value(cell, number_style_, place));
    }
  }
  schema_.require_length(values.size() - start, record.place);
  inspect(record, std::span(values).subspan(start));
}

}  // namespace nearstone::cli
