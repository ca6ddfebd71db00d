// The attributes of one file: their types, and their cells as values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "input/attribute_sample.h"
#include "input/schema.h"

namespace nearstone::cli {

// A column is settled by the mebibyte that starts with its first value, wherever that is.
class AttributeColumns {
 public:
  explicit AttributeColumns(Schema& schema);

  // Returns the attribute's number, which fields that spell one name share. The role's type is
  // that of --types, or null.
  std::size_t add(std::string_view field, const mapping::AttributeRole& role, const Place& place);
  [[nodiscard]] std::size_t size() const { return columns_.size(); }

  // Whether the columns of all those cells that are not null are settled.
  [[nodiscard]] bool are_settled(std::span<const AttributeCell> cells) const;
  void see(std::span<const AttributeCell> cells, StringListParser& lists);
  // Settles the columns of the cells seen. `style` is that of the file's other numbers, and is
  // stated if anything showed it.
  void settle(NumberStyle style, std::string_view file);

  // For settled cells. May be called by several threads at once.
  void convert(std::span<const AttributeCell> cells, Attributes& row, StringListParser& lists,
               Place place) const;
  // At least as much as that needs for lists.
  [[nodiscard]] std::size_t bytes_needed(std::span<const AttributeCell> cells) const;

 private:
  enum class Origin : std::uint8_t { cells, index, option };

  struct Column {
    std::string field;
    std::string name;
    Origin origin = Origin::cells;  // Of the type.
    bool is_settled = false;
    CellFormat format{};
    AttributeSample sample{};
  };

  [[nodiscard]] bool is_null(const AttributeCell& cell) const;
  void publish(const Column& column);
  void remark_on(const Column& column, std::span<const std::string> markers, std::string_view file);
  bool add_value(const Column& column, const AttributeCell& cell, Attributes& row,
                 StringListParser& lists) const;
  bool add_list(const Column& column, const AttributeCell& cell, Attributes& row,
                StringListParser& lists) const;
  static bool add_number(const Column& column, const AttributeCell& cell, Attributes& row);
  [[noreturn]] void refuse(const Column& column, std::string_view text, const Place& place) const;

  Schema& schema_;
  DateOrders allowed_orders_;
  std::vector<Column> columns_;
  std::unordered_map<std::string, std::size_t> numbers_;  // By the name in lower case.
};

}  // namespace nearstone::cli
