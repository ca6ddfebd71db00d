#include "lib/attributes/reading.h"

#include <fmt/format.h>

#include <numeric>

#include "storage/budget.h"
#include "storage/damage.h"

namespace nearstone::attributes {
namespace {

std::size_t records_at_once(const storage::Schema& schema) {
  return std::clamp<std::size_t>(storage::mib / (most_bytes(schema) + 1), 1, 128);
}

// With their owners.
template <class Visitor>
void read_stored(const storage::Database& database, const storage::Schema& schema,
                 std::span<const std::uint32_t> rows, Visitor visit) {
  if (schema.fields.empty()) return;
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return rows[i]; });

  const std::size_t most = records_at_once(schema);
  std::vector<std::uint32_t> wanted;
  for (auto next = order.begin(); next != order.end(); wanted.clear()) {
    auto first = next;
    for (; next != order.end() && (wanted.size() < most || wanted.back() == rows[*next]); ++next) {
      if (wanted.empty() || wanted.back() != rows[*next]) wanted.push_back(rows[*next]);
    }
    database.find_pages(storage::Column::attributes, wanted, [&](std::uint32_t row, Bytes record) {
      if (without_owner(record).empty() || !is_sound(without_owner(record), schema))
        database.throw_damaged(fmt::format("the attributes of row {} are malformed", row));
      for (; first != next && rows[*first] <= row; ++first) {
        if (rows[*first] == row) visit(*first, record);
      }
    });
  }
}

}  // namespace

std::size_t most_bytes(const storage::Schema& schema) {
  std::size_t bytes = 0;
  for (const storage::Field& field : schema.fields) bytes += most_bytes(field);
  return std::min(bytes, max_attribute_bytes + schema.fields.size() * max_attribute_name_bytes);
}

void read_records(const storage::Database& database, const storage::Schema& schema,
                  std::span<const std::uint32_t> rows,
                  const std::function<void(std::size_t, Bytes)>& visit) {
  read_stored(database, schema, rows,
              [&](std::size_t i, Bytes stored) { visit(i, without_owner(stored)); });
}

RecordReader::RecordReader(const storage::Database& database, const storage::Schema& schema)
    : database_(&database), schema_(&schema), most_(records_at_once(schema)) {}

void RecordReader::read(std::uint32_t first, std::size_t count) {
  records_.clear();
  std::vector<std::uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  std::vector<std::string> records(count);
  read_stored(*database_, *schema_, rows,
              [&](std::size_t i, Bytes record) { records[i] = record; });
  first_ = first;
  records_ = std::move(records);
}

Bytes RecordReader::at(storage::Row row, std::optional<Bytes> key) {
  if (schema_->fields.empty()) return {};
  const std::size_t place = number_of(row) - first_;
  if (place >= records_.size()) {
    const std::size_t count =
        place < 2 * records_.size() ? std::min(2 * records_.size(), most_) : 1;
    // Damage to the rows ahead must not cost this one.
    if (count == 1 || storage::damage_in([&] { read(number_of(row), count); }))
      read(number_of(row), 1);
  }
  const Bytes stored = records_[number_of(row) - first_];
  const Bytes record = without_owner(stored);
  if (key && !record.empty() && storage::load<Owner>(record.end()) != owner_for(*key))
    database_->throw_damaged(
        fmt::format("the attributes of row {} are another item's", number_of(row)));
  return record;
}

}  // namespace nearstone::attributes
