// Turns attributes into records, and widens the schema to what they hold.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lib/attributes/record.h"

namespace nearstone::attributes {

// A copy changes nothing for the original, so it serves to check attributes first.
class Encoder {
 public:
  explicit Encoder(std::shared_ptr<const storage::Schema> schema) : schema_(std::move(schema)) {}

  // The one that it was given, for as long as that suffices.
  [[nodiscard]] const std::shared_ptr<const storage::Schema>& schema() const { return schema_; }

  // These throw an Error that names no row. The record is valid until the next call.
  Bytes encode(const Attributes& attributes, bool keeps_nulls);
  Bytes translate(Bytes record, const storage::Schema& from);
  void add_names(const storage::Schema& from);

 private:
  storage::Schema& own_schema();
  FieldNumber number_of(Bytes name);
  void add(Bytes name, Cell cell);
  Bytes finish(bool keeps_nulls);

  std::shared_ptr<const storage::Schema> schema_;
  std::vector<std::pair<FieldNumber, Cell>> cells_;
  std::string record_;
};

// Throws Errc::invalid_value if the record is too large.
void check_size(Bytes record);

}  // namespace nearstone::attributes
