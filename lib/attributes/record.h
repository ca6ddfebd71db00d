// The bytes of an item's attributes, format version 1.
//
// A *cell* is a byte for its AttributeType, and then:
//   null                       nothing
//   boolean                    a byte, 0 or 1
//   integer, real, timestamp   an int64, a float64, or an int64 of microseconds since 1970
//   string                     its length in 4 bytes, and its UTF-8
//   list                       its length in 4 bytes, and the cell of each string
// A *record*, which the column "attributes" holds, is the 2-byte number of a field and then its
// cell, for each field that is not null, in ascending order. That of an update has nulls too.
// In the column it ends in its *owner*, 4 bytes of the hash of the id's key: after a file is lost,
// a row may show the record of an earlier item.
// An Attributes has a byte for the length of a name, and the name, in place of each number.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "nearstone/attributes.h"
#include "storage/schema.h"

namespace nearstone {

struct AttributeAccess {
  static std::string& bytes_of(Attributes& attributes) { return attributes.bytes_; }
};

}  // namespace nearstone

namespace nearstone::attributes {

using storage::Bytes;
using storage::FieldNumber;

class Cell {
 public:
  // Takes the first cell off `rest`. Empty if that does not begin with one.
  static std::optional<Cell> take(Bytes& rest) {
    if (rest.empty() || storage::load<AttributeType>(rest.data()) > AttributeType::list) return {};
    const Cell unmeasured(rest);
    const std::size_t head = unmeasured.head();
    if (rest.size() < head) return {};
    const std::size_t size = head + unmeasured.payload_size();
    if (rest.size() < size) return {};
    rest.remove_prefix(size);
    return Cell(unmeasured.bytes_.substr(0, size));
  }

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] AttributeType type() const { return storage::load<AttributeType>(bytes_.data()); }
  [[nodiscard]] Bytes payload() const { return bytes_.substr(head()); }
  template <class Number>
  [[nodiscard]] Number as() const {
    return storage::load<Number>(payload().data());
  }
  [[nodiscard]] Value value() const;

  // Of a list, the cells in it; of any other, itself.
  template <class Visitor>
  void for_each_scalar(Visitor visit) const {
    if (type() != AttributeType::list) return visit(*this);
    for (Bytes rest = payload(); const auto cell = take(rest);) visit(*cell);
  }

 private:
  explicit Cell(Bytes bytes) : bytes_(bytes) {}
  [[nodiscard]] std::size_t head() const { return type() >= AttributeType::string ? 5 : 1; }
  [[nodiscard]] std::size_t payload_size() const {
    if (type() >= AttributeType::string) return storage::load<std::uint32_t>(&bytes_[1]);
    return type() == AttributeType::null ? 0 : type() == AttributeType::boolean ? 1 : 8;
  }

  Bytes bytes_;
};

void append_cell(const Value& value, std::string& out);

// Why it cannot be stored, if it cannot.
std::optional<std::string> fault_of(Cell cell);

// Whether a value of one type can be compared with one of the other.
constexpr bool are_alike(AttributeType a, AttributeType b) {
  return a == b ||
         (std::min(a, b) == AttributeType::integer && std::max(a, b) == AttributeType::real);
}

// Returns whether it came to the record's end.
template <class Visitor>
bool for_each_field(Bytes record, Visitor visit) {
  while (record.size() > sizeof(FieldNumber)) {
    const auto number = storage::load<FieldNumber>(record.data());
    record.remove_prefix(sizeof number);
    const auto cell = Cell::take(record);
    if (!cell) return false;
    visit(number, *cell);
  }
  return record.empty();
}

template <class Visitor>
void for_each_name(const Attributes& attributes, Visitor visit) {
  for (Bytes rest = attributes.bytes(); !rest.empty();) {
    const Bytes name = rest.substr(1, static_cast<unsigned char>(rest[0]));
    rest.remove_prefix(1 + name.size());
    visit(name, *Cell::take(rest));
  }
}

inline void append_field(FieldNumber number, Cell cell, std::string& record) {
  record.append(storage::bytes_of(&number, 1)).append(cell.bytes());
}

std::optional<Cell> find_field(Bytes record, FieldNumber number);

// Whether the calls here can be used on it.
bool is_sound(Bytes record, const storage::Schema& schema);

// `record`, with the fields of `update` in place of its own.
std::string updated(Bytes record, Bytes update);

// Those of these fields that the record has, in their order.
Attributes select(Bytes record, const storage::Schema& schema, std::span<const FieldNumber> fields);
Attributes select_all(Bytes record, const storage::Schema& schema);

}  // namespace nearstone::attributes
