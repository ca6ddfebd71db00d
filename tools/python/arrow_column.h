// Reads the cells of an Arrow array where they lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "arrow_abi.h"
#include "nearstone/attributes.h"

namespace nearstone::python {

// Valid while the schema and the array are. Arrow gives no sizes of buffers, so offsets are
// trusted.
class ArrowColumn {
 public:
  enum class Kind : std::uint8_t {
    unreadable,
    nulls,
    boolean,
    integer,
    natural,  // An unsigned integer.
    real,
    decimal,
    time,
    string,
    string_view,
    list,
    list_view,
    fixed_list,
    record,
    dictionary,
    runs,
  };

  // Some rows of a column.
  struct Rows {
    const ArrowColumn* column;
    std::size_t first;
    std::size_t count;
  };
  // One row of each of a column's children.
  struct Record {
    const ArrowColumn* column;
    std::size_t row;
  };
  // Only an integer beyond int64 is a uint64.
  using Cell = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, Timestamp,
                            std::string_view, Rows, Record>;

  ArrowColumn(const ArrowSchema& schema, const ArrowArray& array);

  [[nodiscard]] std::string_view name() const { return schema_->name ? schema_->name : ""; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_list() const { return kind_ >= Kind::list && kind_ <= Kind::fixed_list; }
  [[nodiscard]] std::size_t size() const { return array_->length; }
  // Of a record, its children have so many rows before its first.
  [[nodiscard]] std::size_t offset() const { return array_->offset; }
  [[nodiscard]] std::span<const ArrowColumn> children() const { return children_; }

  // Throws Errc::invalid_value, without a row, for a value of an unreadable kind.
  [[nodiscard]] Cell cell(std::size_t row) const;
  [[nodiscard]] bool has_nulls(std::size_t first, std::size_t count) const;

  // NumPy's name for the type of plain numbers or booleans, or else null.
  [[nodiscard]] const char* numpy_type() const;
  // Copies cells of such a type as NumPy lays them out, and returns the end of the copy.
  std::byte* copy(std::size_t first, std::size_t count, std::byte* out) const;

 private:
  void read_format(std::string_view format);
  void read_decimal_format(std::string_view parameters);

  // A `slot` is a row plus the array's offset.
  template <class Element>
  [[nodiscard]] Element element(std::size_t buffer, std::size_t slot) const;
  [[nodiscard]] bool bit(std::size_t buffer, std::size_t slot) const;
  [[nodiscard]] std::int64_t integer(std::size_t buffer, std::size_t slot) const;
  [[nodiscard]] std::uint64_t natural(std::size_t slot) const;
  [[nodiscard]] double real(std::size_t slot) const;
  [[nodiscard]] Cell decimal(std::size_t slot) const;
  [[nodiscard]] Timestamp time(std::size_t slot) const;
  [[nodiscard]] std::string_view viewed_string(std::size_t slot) const;
  [[nodiscard]] Cell looked_up(std::size_t slot) const;
  [[nodiscard]] Cell in_run(std::size_t slot) const;
  [[noreturn]] void refuse_type() const;

  const ArrowSchema* schema_;
  const ArrowArray* array_;
  Kind kind_ = Kind::unreadable;
  std::size_t width_ = 0;  // The bytes of a number or an offset, or the length of a fixed list.
  // Of a decimal, its places. Of a time, the microseconds in a unit, or 0 for nanoseconds.
  std::int64_t scale_ = 0;
  bool has_signed_keys_ = false;       // Of a dictionary.
  std::vector<ArrowColumn> children_;  // Or the values of a dictionary.
};

}  // namespace nearstone::python
