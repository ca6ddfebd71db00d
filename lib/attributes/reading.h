// Reads the records of rows.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lib/attributes/record.h"
#include "storage/database.h"
#include "storage/hash.h"

namespace nearstone::attributes {

using Owner = std::uint32_t;

inline Owner owner_for(Bytes key) { return static_cast<Owner>(storage::hash_of(key)); }

// As the column holds it. An empty record is not stored.
inline std::string with_owner(Bytes record, Bytes key) {
  if (record.empty()) return {};
  const Owner owner = owner_for(key);
  return std::string(record).append(storage::bytes_of(&owner, 1));
}

// Of what the column holds. Empty if that is too short.
inline Bytes without_owner(Bytes stored) {
  return stored.substr(0, stored.size() - std::min(stored.size(), sizeof(Owner)));
}

// The most that one of these fields, or all, add to an Attributes.
inline std::size_t most_bytes(const storage::Field& field) {
  return 1 + field.name.size() + field.largest;
}
std::size_t most_bytes(const storage::Schema& schema);

// Visits, checked and by row, those that the rows have. `index` is a place in `rows`.
void read_records(const storage::Database& database, const storage::Schema& schema,
                  std::span<const std::uint32_t> rows,
                  const std::function<void(std::size_t index, Bytes record)>& visit);

// For one row after another. While they come in order, it reads ever further ahead.
class RecordReader {
 public:
  // It keeps both references.
  RecordReader(const storage::Database& database, const storage::Schema& schema);

  // Empty if the row has none. Valid until the next call. Given the key of the row's item, it
  // checks
  // that the record is that item's.
  Bytes at(storage::Row row, std::optional<Bytes> key = {});

 private:
  void read(std::uint32_t first, std::size_t count);

  const storage::Database* database_;
  const storage::Schema* schema_;
  std::size_t most_;
  std::uint32_t first_ = 0;
  std::vector<std::string> records_;  // With their owners.
};

}  // namespace nearstone::attributes
