// Turns records of text cells, from a table or from JSON Lines, into batches.
#include "input/record_reader.h"

#include "input/numbers.h"

namespace nearstone::cli {

void RecordReader::read(Batch& batch) {
  batch.type = ValueType::float64;
  batch.has_lines = true;
  batch.numbers.clear();
  batch.numbers.reserve(batch_bytes / sizeof(double) + max_dimensions);
  constexpr std::size_t id_overhead_bytes = 100;  // The Id, and the two allocations of a string.
  std::size_t id_bytes = 0;
  while (batch.rows() < batch.most_rows &&
         batch.numbers.size() * sizeof(double) + id_bytes < batch_bytes) {
    const std::optional<Record> record = next_record();
    if (!record) return;
    const std::size_t start = batch.numbers.size();
    append_values(*record, batch.numbers);
    schema_.require_dimensions(batch.numbers.size() - start, record->place);
    inspect(*record, std::span(batch.numbers).subspan(start));
    if (roles_.id) {
      Place place = record->place;
      place.column = columns_[*roles_.id].name;
      const std::string_view text = record->cells[*roles_.id];
      batch.ids.push_back(schema_.to_id(text, record->id_written_as, place));
      id_bytes += text.size() + id_overhead_bytes;
    }
    batch.positions.push_back(record->place.line.value_or(0));
  }
}

void RecordReader::append_values(const Record& record, std::vector<double>& values) {
  Place place = record.place;
  for (const std::size_t column : roles_.values) {
    place.column = columns_[column].name;
    if (roles_.value_is_list) {
      read_list(record.cells[column], values, place);
    } else {
      values.push_back(read_value(record.cells[column], number_style_, place));
    }
  }
}

}  // namespace nearstone::cli
