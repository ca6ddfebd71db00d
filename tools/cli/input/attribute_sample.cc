// Judges from the first cells of an attribute what type it has and how it is written.
#include "input/attribute_sample.h"

#include <algorithm>

#include "input/cell_values.h"
#include "words.h"

namespace nearstone::cli {

void AttributeSample::see(const AttributeCell& cell, DateOrders allowed, StringListParser& lists) {
  constexpr std::size_t longest_parsed_list = 16 << 10;
  ++cells_;
  is_json_ = cell.notation != Notation::table;
  if (cell.notation == Notation::json) {
    see_json(cell.text);
    return;
  }
  const std::string_view text = trimmed(cell.text);
  if (text.empty() || stands_for_missing(text)) {
    ++missing_;
    if (marker.empty()) marker = text;
    return;
  }
  if (cell.notation != Notation::json_escaped_string && see_date(text, allowed)) {
    // Programs write JSON, so there a string in another spelling is meant as a string.
    if (is_json_ && !parse_timestamp(cell.text)) ++spelled_json_dates_;
    return;
  }
  if (text.starts_with('[') && text.ends_with(']')) {
    if (!is_json_ && (text.size() > longest_parsed_list || lists.parse(text))) ++lists_;
    return;
  }
  if (text.starts_with('{') && text.ends_with('}')) return;
  if (const auto found = likeliest_separator(text)) {
    separator = likeliest_separator(std::string{*found, separator.value_or(*found)});
    if (found == '|') ++with_bars_;
  }
  if (is_json_) {
    if (const auto number = parse_quantity(text, {})) {
      ++near_numbers_;
      has_codes_ = has_codes_ || number->is_code;
    }
    return;
  }
  if (see_number(text)) return;
  if (const auto truth = parse_truth_word(text)) {
    ++truths_;
    truth_pairs_.set(truth->pair);
    truth_values_.set(truth->value ? 1 : 0);
    has_plain_truth_ = has_plain_truth_ || truth->is_plain;
  } else if (is_decorated_number(text)) {
    ++near_numbers_;
  }
}

void AttributeSample::see_json(std::string_view text) {
  if (text.starts_with('[')) {
    has_json_array_ = true;
  } else if (text == "true" || text == "false") {
    ++truths_;
    has_plain_truth_ = true;
  } else if (const auto number = parse_quantity(text, {})) {
    ++with_points_;
    ++with_commas_;
    has_codes_ = has_codes_ || number->is_code;
    lowest = std::min(lowest, number->real);
    if (!number->integer) has_fractions_.fill(true);
  }
}

bool AttributeSample::see_number(std::string_view text) {
  const auto with_point = parse_quantity(text, {'.', true});
  const auto with_comma = parse_quantity(text, {',', true});
  if (!with_point && !with_comma) return false;
  const Quantity& number = with_point ? *with_point : *with_comma;
  ++near_numbers_;
  with_points_ += with_point ? 1 : 0;
  with_commas_ += with_comma ? 1 : 0;
  if (with_point && !with_point->integer) has_fractions_[0] = true;
  if (with_comma && !with_comma->integer) has_fractions_[1] = true;
  has_codes_ = has_codes_ || number.is_code;
  lowest = std::min(lowest, number.real);
  if (unit.empty()) unit = number.unit;
  if (!number.unit.empty() && number.unit != unit) has_several_units_ = true;
  return true;
}

bool AttributeSample::see_date(std::string_view text, DateOrders allowed) {
  const DateReadings readings = read_date(text, allowed);
  if (readings.orders.none()) return false;
  ++dates_;
  has_short_years = has_short_years || readings.has_short_year;
  for (std::size_t order = 0; order < dates_by_order_.size(); ++order) {
    dates_by_order_[order] += readings.orders[order] ? 1 : 0;
  }
  return true;
}

bool AttributeSample::nearly_all(int count) const {
  constexpr int cells_per_misfit = 20;
  const int misfits = filled() - count;
  return count > misfits && misfits <= std::max(1, filled() / cells_per_misfit);
}

int AttributeSample::comma_lead() const {
  const bool are_numbers = !has_codes_ && nearly_all(std::max(with_points_, with_commas_));
  return are_numbers ? with_commas_ - with_points_ : 0;
}

DateOrders AttributeSample::date_orders() const {
  const int most = std::ranges::max(dates_by_order_);
  DateOrders orders;
  for (std::size_t order = 0; order < orders.size(); ++order) {
    orders[order] = dates_by_order_[order] == most;
  }
  return orders;
}

AttributeType AttributeSample::type(char decimal_mark) const {
  using enum AttributeType;
  if (has_json_array_ || nearly_all(lists_)) return list;
  if (nearly_all(dates_ - spelled_json_dates_)) return timestamp;
  const bool has_commas = decimal_mark == ',';
  if (!has_codes_ && !has_several_units_ && nearly_all(has_commas ? with_commas_ : with_points_)) {
    return has_fractions_[has_commas ? 1 : 0] ? real : integer;
  }
  // A column of N and F, or of NO among other countries, holds no truth values.
  const bool is_one_pair = truths_ == filled() && truth_pairs_.count() == 1 && truth_values_.all();
  return (has_plain_truth_ && nearly_all(truths_)) || is_one_pair ? boolean : string;
}

std::optional<AttributeType> AttributeSample::resembled_type() const {
  if (2 * dates_ > filled()) return AttributeType::timestamp;
  if (!has_codes_ && 2 * std::max(near_numbers_, with_points_) > filled()) {
    return AttributeType::real;
  }
  // Many lists have just one element.
  if (4 * with_bars_ > filled()) return AttributeType::list;
  return {};
}

}  // namespace nearstone::cli
