// Writes items as the rows that `add` and `build` read back, in JSON Lines with all their types.
//   {"id":7,"vector":[0.1,2],"year":2020,"price":2.0,"seen":"2024-03-01T12:30:05Z","tags":["a"]}
// A string that would be taken for a timestamp has its first character escaped, as in
// "\u0032024-03-01". Other readers of JSON see no difference.
#pragma once

#include <cstdint>

#include "formats/attribute_fields.h"
#include "formats/row_writer.h"
#include "nearstone/index.h"

namespace nearstone::formats {

struct ItemParts {
  bool id = true;  // A row has at least this or the value.
  bool value = true;
  bool attributes = true;
};

class ItemWriter {
 public:
  // `columns` are as in ExportOptions.
  ItemWriter(RowFormat format, const Info& info, const Fields& columns, Write write,
             ItemParts parts = {});

  void add(const Item& item);
  void flush() { rows_.flush(); }
  [[nodiscard]] std::uint64_t altered_texts() const { return rows_.altered_texts(); }

 private:
  [[nodiscard]] Fields fields(const Fields& columns) const;
  void add_attribute(const Value& value);

  RowFormat format_;
  ValueType type_;
  ItemParts parts_;
  AttributeFields attributes_;
  RowWriter rows_;
};

}  // namespace nearstone::formats
