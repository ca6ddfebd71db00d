#include "lib/attributes/encoder.h"

#include <fmt/format.h>

#include <bit>

#include "lib/sets/shingler.h"
#include "nearstone/options.h"

namespace nearstone::attributes {
namespace {

[[noreturn]] void refuse_value(const std::string& cause) {
  throw Error(Errc::invalid_value, cause);
}

}  // namespace

void check_size(Bytes record) {
  if (record.size() <= max_attribute_bytes) return;
  refuse_value(
      fmt::format("the attributes take {} bytes, and the limit is {}; keep such data elsewhere",
                  record.size(), max_attribute_bytes));
}

// Others may be reading a schema that is shared. One that is not was made here, and is not const.
storage::Schema& Encoder::own_schema() {
  if (schema_.use_count() > 1) schema_ = std::make_shared<storage::Schema>(*schema_);
  return const_cast<storage::Schema&>(*schema_);  // NOLINT(*-const-cast)
}

FieldNumber Encoder::number_of(Bytes name) {
  // Names mostly come in the order of the schema.
  const std::size_t next = cells_.empty() ? 0 : cells_.back().first + 1;
  if (next < schema_->fields.size() && storage::equal_in_any_case(schema_->fields[next].name, name))
    return next;
  if (const auto number = schema_->find(name)) return *number;
  if (!sets::is_utf8(name))
    refuse_value("the name of an attribute is not valid UTF-8; convert it to that encoding");
  if (name == "*") refuse_value("\"*\" stands for all attributes; give this one another name");
  if (schema_->fields.size() == max_attributes) {
    refuse_value(
        fmt::format("an index has at most {} attributes, and {:?} is one more; put such "
                    "names into a list",
                    max_attributes, name));
  }
  return own_schema().add({std::string(name)});
}

void Encoder::add(Bytes name, Cell cell) {
  const FieldNumber number = number_of(name);
  cells_.emplace_back(number, cell);
  if (cell.type() == AttributeType::null) return;
  if (const auto fault = fault_of(cell))
    refuse_value(fmt::format("the attribute {:?} {}", name, *fault));
  const storage::Field& field = schema_->fields[number];
  if (field.type != AttributeType::null && !are_alike(field.type, cell.type())) {
    refuse_value(
        fmt::format("the attribute {:?} is of type {} here, but of type {} so far; give "
                    "it one type throughout",
                    name, name_of(cell.type()), name_of(field.type)));
  }
  if (field.type >= cell.type() && field.largest >= cell.bytes().size()) return;
  storage::Field& wider = own_schema().fields[number];
  wider.type = std::max(wider.type, cell.type());
  // In large steps, since each one writes the schema again.
  wider.largest = std::max<std::size_t>(
      wider.largest, std::min(std::bit_ceil(cell.bytes().size()), max_attribute_bytes));
}

Bytes Encoder::finish(bool keeps_nulls) {
  const auto number_in = [](const auto& entry) { return entry.first; };
  if (!std::ranges::is_sorted(cells_, {}, number_in))
    std::ranges::stable_sort(cells_, {}, number_in);
  record_.clear();
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const auto [number, cell] = cells_[i];
    const bool is_last = i + 1 == cells_.size() || cells_[i + 1].first != number;
    if (is_last && (keeps_nulls || cell.type() != AttributeType::null))
      append_field(number, cell, record_);
  }
  check_size(record_);
  return record_;
}

Bytes Encoder::encode(const Attributes& attributes, bool keeps_nulls) {
  cells_.clear();
  for_each_name(attributes, [&](Bytes name, Cell cell) { add(name, cell); });
  return finish(keeps_nulls);
}

Bytes Encoder::translate(Bytes record, const storage::Schema& from) {
  cells_.clear();
  for_each_field(record,
                 [&](FieldNumber number, Cell cell) { add(from.fields[number].name, cell); });
  return finish(false);
}

void Encoder::add_names(const storage::Schema& from) {
  for (const storage::Field& field : from.fields) number_of(field.name);
}

}  // namespace nearstone::attributes
