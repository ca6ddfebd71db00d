// Judges from the first cells of an attribute what type it has and how it is written.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "input/dates.h"
#include "input/formatted_number.h"
#include "input/string_list.h"

namespace nearstone::cli {

enum class Notation : std::uint8_t {
  table,
  json_string,
  json_escaped_string,  // Starts with an escape, which is how `export` says that it is no date.
  json,                 // Any other value of JSON.
};

struct AttributeCell {
  std::size_t attribute = 0;  // Its number in the file.
  std::string_view text;      // `line_padding` bytes after it are readable.
  Notation notation = Notation::table;
};

struct CellFormat {
  AttributeType type = AttributeType::null;
  NumberStyle numbers;
  std::string unit;  // That numbers may have.
  DateOrders date_orders = any_date_order;
  std::optional<char> separator;  // Of lists without brackets.
};

class AttributeSample {
 public:
  // For a cell that is not null.
  void see(const AttributeCell& cell, DateOrders allowed, StringListParser& lists);

  [[nodiscard]] bool is_empty() const { return cells_ == 0; }
  [[nodiscard]] bool is_of_table() const { return !is_json_; }
  [[nodiscard]] bool has_only_markers() const { return filled() == 0; }
  // How many more numbers have a decimal comma than a point, if the cells are numbers.
  [[nodiscard]] int comma_lead() const;
  // Those that suit the most cells.
  [[nodiscard]] DateOrders date_orders() const;
  // A few cells that do not fit are errors, and no reason to take all for strings.
  [[nodiscard]] AttributeType type(char decimal_mark) const;
  // Whether cells that are taken for strings may have been meant as something else.
  [[nodiscard]] std::optional<AttributeType> resembled_type() const;

  std::string marker;  // The first cell such as NA.
  std::string unit;
  std::optional<char> separator;
  double lowest = std::numeric_limits<double>::max();  // Of the numbers.
  bool has_short_years = false;

 private:
  bool see_number(std::string_view text);
  bool see_date(std::string_view text, DateOrders allowed);
  void see_json(std::string_view text);
  [[nodiscard]] bool nearly_all(int count) const;
  [[nodiscard]] int filled() const { return cells_ - missing_; }

  int cells_ = 0;
  int missing_ = 0;
  int with_points_ = 0;  // Numbers if the decimal mark is a point.
  int with_commas_ = 0;
  int near_numbers_ = 0;  // Those, and cells such as 12 kg.
  int truths_ = 0;
  int dates_ = 0;
  int spelled_json_dates_ = 0;  // Among those.
  int lists_ = 0;
  int with_bars_ = 0;  // Such as a|b.
  std::array<int, date_order_count> dates_by_order_{};
  std::array<bool, 2> has_fractions_{};  // With a point, and with a comma.
  std::bitset<8> truth_pairs_;
  std::bitset<2> truth_values_;
  bool has_plain_truth_ = false;
  bool has_codes_ = false;
  bool has_several_units_ = false;
  bool has_json_array_ = false;
  bool is_json_ = false;
};

}  // namespace nearstone::cli
