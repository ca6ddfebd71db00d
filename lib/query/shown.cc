#include "lib/query/shown.h"

#include "lib/attributes/filter.h"
#include "lib/attributes/reading.h"
#include "lib/refuse.h"

namespace nearstone::query {

Shown::Shown(const storage::Meta& meta, std::span<const std::string> names)
    : is_asked_for_(!names.empty()) {
  if (names.empty()) return;
  const storage::Schema& schema = *meta.schema;
  std::vector<bool> is_listed(schema.fields.size());
  const auto list = [&](storage::FieldNumber number) {
    if (is_listed[number]) return;
    is_listed[number] = true;
    fields_.push_back(number);
    memory_ += attributes::most_bytes(schema.fields[number]);
  };
  for (const std::string& name : names) {
    if (name == "*") {
      for (std::size_t number = 0; number < schema.fields.size(); ++number) list(number);
    } else if (const auto number = schema.find(name)) {
      list(*number);
    } else if (meta.count > 0) {
      refuse("in show: " + attributes::describe_unknown(name, schema));
    }
  }
  memory_ = 2 * (sizeof(Attributes) + std::min(memory_, attributes::most_bytes(schema)));
}

void Shown::read(const storage::Database& database, const storage::Meta& meta,
                 std::span<const std::uint32_t> rows, Attributes* out) const {
  if (fields_.empty()) return;
  attributes::read_records(database, *meta.schema, rows, [&](std::size_t i, storage::Bytes record) {
    out[i] = attributes::select(record, *meta.schema, fields_);
  });
}

}  // namespace nearstone::query
