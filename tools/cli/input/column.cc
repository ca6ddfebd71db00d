// Judges what a column holds from its first cells.
#include "input/column.h"

#include "input/bits.h"
#include "input/cell_values.h"
#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {

bool is_number(std::string_view cell) {
  constexpr std::size_t longest_number = 2000;  // Spares a long text from being copied.
  return cell.size() <= longest_number && (parse_cell(cell, {'.'}) || parse_cell(cell, {','}));
}

void Column::see(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.empty()) return;
  ++cells_;
  if (is_digits(cell)) {
    see_digits(cell);
  } else if (const bool is_plain = parse_number(cell).has_value(); is_plain || is_number(cell)) {
    ++numbers_;
    const std::string_view whole = without_zero_fraction(cell);
    if (is_digits(whole.substr(whole.starts_with('-') ? 1 : 0))) ++integers_;
    if (!is_plain && !parse_cell(cell, {'.', true})) ++comma_lead_;
    if (!parse_cell(cell, {',', true})) --comma_lead_;
  } else if (resembles_list(cell) && (cell.front() == '[' || !is_decorated_number(cell))) {
    ++lists_;
  } else if (is_decorated_number(cell)) {
    ++near_numbers_;
  } else if (!stands_for_missing(cell)) {
    ++words_;
    if (parse_truth(cell)) ++truths_;
  }
}

void Column::see_digits(std::string_view digits) {
  ++numbers_;
  ++integers_;
  const auto number = parse_unsigned(digits);
  has_codes_ = has_codes_ || !number || has_leading_zero(digits);
  if (cells_ == 1) counts_from_one_ = number == 1;
  if (number == static_cast<std::uint64_t>(counts_from_one_ ? cells_ : cells_ - 1)) ++in_sequence_;
}

Content Column::content() const {
  const int numeric = numbers_ + near_numbers_;
  if (numeric + lists_ + words_ == 0) return Content::nothing;
  if (words_ > numeric + lists_) return 2 * truths_ > words_ ? Content::truths : Content::text;
  return lists_ > numeric ? Content::lists : Content::numbers;
}

// A few odd cells among numbers, such as "Total", are errors, and no reason to change the type.
IdType Column::id_type() const {
  return has_codes_ || 2 * numbers_ < cells_ ? IdType::string : IdType::uint64;
}

}  // namespace nearstone::cli
