// The attributes of one file: their types, and their cells as values.
#include "input/attribute_columns.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cmath>

#include "formats/attribute_fields.h"
#include "input/cell_values.h"
#include "input/json_object.h"
#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {
namespace {

using enum AttributeType;

constexpr double largest_exact_integer = 0x1p53;

bool is_numeric(AttributeType type) { return type == integer || type == real; }

std::vector<AttributeInfo>::iterator find_name(std::vector<AttributeInfo>& known,
                                               const std::string& name) {
  return std::ranges::find_if(known, [&](const AttributeInfo& other) {
    return other.name.size() == name.size() && strcasecmp(other.name.c_str(), name.c_str()) == 0;
  });
}

std::string_view one_of(AttributeType type) {
  switch (type) {
    case integer: return "an integer";
    case real: return "a number";
    case boolean: return "true or false";
    case timestamp: return "a date such as 2024-03-14, 14 Mar 2024 or 3/14/2024 2:30 PM";
    default: return R"(a list such as ["a", "b"])";
  }
}

std::string_view plural_of(AttributeType type) {
  switch (type) {
    case timestamp: return "dates";
    case list: return "lists";
    default: return "numbers";
  }
}

// A spreadsheet counts days from 1900, and Unix counts seconds.
bool may_be_counted_dates(std::string_view field, double lowest) {
  constexpr double days_to_1927 = 10'000;
  const std::string name = formats::in_lower_case(field);
  return lowest >= days_to_1927 &&
         (name.starts_with("date") || name.ends_with("date") || name.ends_with("_at") ||
          name == "day" || name == "time" || name == "timestamp");
}

std::string spell_orders(DateOrders orders) {
  std::string text;
  for (std::size_t order = 0; order < orders.size(); ++order) {
    if (!orders[order]) continue;
    text += fmt::format("{}--date-order {}", text.empty() ? "" : " or ", date_order_names[order]);
  }
  return text;
}

}  // namespace

AttributeColumns::AttributeColumns(Schema& schema)
    : schema_(schema),
      allowed_orders_(schema.options.date_order ? 1U << *schema.options.date_order
                                                : any_date_order) {}

std::size_t AttributeColumns::add(std::string_view field, const mapping::AttributeRole& role,
                                  const Place& place) {
  std::string key = formats::in_lower_case(role.name);
  if (const auto same = numbers_.find(key); same != numbers_.end()) return same->second;
  Column column{std::string(field), role.name};
  const auto known = find_name(schema_.attributes, role.name);
  if (known != schema_.attributes.end() && known->type != AttributeType::null) {
    column.format.type = known->type;
    const auto position = static_cast<std::size_t>(known - schema_.attributes.begin());
    if (position < schema_.stored_attributes) column.origin = Origin::index;
  } else if (known == schema_.attributes.end() && schema_.attributes.size() == max_attributes) {
    place.fail(fmt::format(
        "{} makes more than {} attributes, the limit; list those to keep in --attributes",
        in_quotes(field), max_attributes));
  }
  if (const AttributeType stated = role.type; stated != AttributeType::null) {
    const AttributeType had = std::exchange(column.format.type, stated);
    if (had != AttributeType::null && had != stated && !(is_numeric(had) && is_numeric(stated))) {
      place.fail(fmt::format("--types makes {} a {}, but in the index it is a {} for good",
                             in_quotes(field), name_of(stated), name_of(had)),
                 Errc::invalid_argument);
    }
    column.origin = Origin::option;
  }
  publish(column);
  columns_.push_back(std::move(column));
  return numbers_[std::move(key)] = columns_.size() - 1;
}

void AttributeColumns::publish(const Column& column) {
  for (std::vector<AttributeInfo>* known : {&schema_.attributes, &schema_.attributes_taken}) {
    const auto same = find_name(*known, column.name);
    if (same == known->end()) {
      known->push_back({column.name, column.format.type});
    } else if (same->type == AttributeType::null) {
      same->type = column.format.type;
    }
  }
}

bool AttributeColumns::is_null(const AttributeCell& cell) const {
  const std::string_view text = cell.text;
  if (cell.notation == Notation::table && (text.empty() || text == "\\N")) return true;
  if (cell.notation == Notation::json && (text == "null" || text == "NaN")) return true;
  return std::ranges::find(schema_.options.nulls, text) != schema_.options.nulls.end();
}

bool AttributeColumns::are_settled(std::span<const AttributeCell> cells) const {
  return std::ranges::all_of(cells, [&](const AttributeCell& cell) {
    return columns_[cell.attribute].is_settled || is_null(cell);
  });
}

void AttributeColumns::see(std::span<const AttributeCell> cells, StringListParser& lists) {
  for (const AttributeCell& cell : cells) {
    Column& column = columns_[cell.attribute];
    if (column.is_settled || is_null(cell)) continue;
    column.is_settled = column.format.type == string;  // Which is written in only one way.
    if (!column.is_settled) column.sample.see(cell, allowed_orders_, lists);
  }
}

// One program wrote the file, so what one column shows of its spellings holds for the others.
void AttributeColumns::settle(NumberStyle style, std::string_view file) {
  std::vector<Column*> open;
  int comma_lead = 0;
  DateOrders common_orders = allowed_orders_;
  for (Column& column : columns_) {
    if (column.sample.is_empty()) continue;
    comma_lead += column.sample.comma_lead();
    if (column.sample.type('.') == timestamp) common_orders &= column.sample.date_orders();
    if (!column.is_settled) open.push_back(&column);
  }
  if (!style.is_stated && comma_lead != 0) style = {comma_lead > 0 ? ',' : '.', true};

  std::vector<std::string> markers;
  for (Column* column : open) {
    const AttributeSample& sample = column->sample;
    AttributeType type = column->format.type;
    if (type == AttributeType::null) type = sample.type(style.decimal_mark);
    DateOrders orders = sample.date_orders() & allowed_orders_;
    if ((orders & common_orders).any()) orders &= common_orders;
    column->format = {type, style, sample.unit, orders, sample.separator};
    column->is_settled = true;
    if (type != string) markers.push_back(sample.marker);
    publish(*column);
  }
  for (const Column* column : open) remark_on(*column, markers, file);
}

// Says what was chosen where nothing later would show that it was not meant.
void AttributeColumns::remark_on(const Column& column, std::span<const std::string> markers,
                                 std::string_view file) {
  const AttributeSample& sample = column.sample;
  const AttributeType type = column.format.type;
  const auto remark = [&](std::string_view text) {
    schema_.remark(fmt::format("{}, column {}: {}", file, in_quotes(column.field), text));
  };
  if (is_numeric(type) && !sample.unit.empty()) remark("the " + sample.unit + " is left out");
  if (is_numeric(type) && column.origin == Origin::cells &&
      may_be_counted_dates(column.field, sample.lowest)) {
    remark("kept as numbers; to filter by date, save the column as dates such as 2024-03-14");
  }
  if (type == timestamp && sample.has_short_years) remark("two-digit years are 1969 to 2068");
  if (type == list && sample.separator && !schema_.options.list_separator &&
      column.origin != Origin::cells && sample.is_of_table()) {
    remark(fmt::format("lists are split at '{}'", *sample.separator));
  }
  if (type != string) return;
  if (const auto resembled = sample.resembled_type()) {
    remark(fmt::format("kept as strings, although many look like {}; {} would say otherwise",
                       plural_of(*resembled),
                       schema_.options.spell_type(column.field, *resembled)));
  }
  if (!sample.marker.empty() &&
      (sample.has_only_markers() || std::ranges::count(markers, sample.marker) > 0)) {
    remark(fmt::format("{} is kept as a string; {} would make it null", in_quotes(sample.marker),
                       schema_.options.spell("null", sample.marker)));
  }
}

std::size_t AttributeColumns::bytes_needed(std::span<const AttributeCell> cells) const {
  constexpr std::size_t short_list = 4096;
  std::size_t bytes = 0;
  for (const AttributeCell& cell : cells) {
    if (cell.text.size() <= short_list || columns_[cell.attribute].format.type != list) continue;
    bytes = std::max(bytes, StringListParser::bytes_needed(cell.text));
  }
  return bytes;
}

void AttributeColumns::convert(std::span<const AttributeCell> cells, Attributes& row,
                               StringListParser& lists, Place place) const {
  row.clear();
  for (const AttributeCell& cell : cells) {
    const Column& column = columns_[cell.attribute];
    place.column = column.field;
    if (is_null(cell)) {
      // A null takes an attribute away, or makes known a name that may never get a value.
      if (schema_.for_updates || !column.is_settled) row.add(column.name, nearstone::null);
    } else if (cell.notation == Notation::json && !is_json_value(cell.text)) {
      place.fail(fmt::format("{} is not valid JSON", in_quotes(cell.text)));
    } else if (!add_value(column, cell, row, lists)) {
      const std::string_view text = trimmed(cell.text);
      if (!text.empty() && !stands_for_missing(text)) refuse(column, text, place);
      row.add(column.name, nearstone::null);
    }
    if (row.bytes().size() > max_attribute_bytes) {
      place.fail(fmt::format(
          "the attributes of this row take more than {} MiB, the limit; list those to keep in "
          "--attributes",
          max_attribute_bytes >> 20));
    }
  }
}

bool AttributeColumns::add_value(const Column& column, const AttributeCell& cell, Attributes& row,
                                 StringListParser& lists) const {
  const std::string_view text = trimmed(cell.text);
  switch (column.format.type) {
    case string:
      // What is too long is refused, so the rest need not be copied.
      row.add_string(column.name, cell.text.substr(0, max_attribute_bytes + 1));
      return true;
    case list: return add_list(column, cell, row, lists);
    case boolean: {
      const std::optional<Truth> truth = parse_truth_word(text);
      if (!truth && text != "0" && text != "1") return false;
      row.add(column.name, truth ? truth->value : text == "1");
      return true;
    }
    case timestamp: {
      const DateReadings date =
          is_digits(text) ? read_compact_date(text) : read_date(text, column.format.date_orders);
      if (date.orders.none() || date.is_ambiguous) return false;
      row.add(column.name, date.time);
      return true;
    }
    default: return add_number(column, cell, row);
  }
}

bool AttributeColumns::add_list(const Column& column, const AttributeCell& cell, Attributes& row,
                                StringListParser& lists) const {
  const std::string_view text = trimmed(cell.text);
  std::optional<StringListParser::List> elements;
  std::optional<char> separator = schema_.options.list_separator;
  if (!separator && column.origin != Origin::cells &&
      (cell.notation == Notation::table || column.origin == Origin::option)) {
    separator = column.format.separator ? column.format.separator : likeliest_separator(text);
    separator = separator.value_or('|');
  }
  const bool is_json_string = cell.notation != Notation::table && cell.notation != Notation::json;
  if (text.find_first_of("[{") == 0 && (separator || !is_json_string)) {
    elements = lists.parse(text);
  } else if (text.empty() || stands_for_missing(text)) {
    return false;
  } else if (separator && cell.notation != Notation::json) {
    elements = lists.split(text, *separator);
  } else if (cell.notation != Notation::table) {
    elements = {&cell.text, 1};
  }
  if (elements) row.add_list(column.name, *elements);
  return elements.has_value();
}

// Integers and reals mix, so only the user's word refuses a fraction or drops digits.
bool AttributeColumns::add_number(const Column& column, const AttributeCell& cell,
                                  Attributes& row) {
  const CellFormat& format = column.format;
  const bool is_json = cell.notation == Notation::json;
  const bool is_stated = column.origin == Origin::option;
  const auto number = parse_quantity(trimmed(cell.text), is_json ? NumberStyle{} : format.numbers);
  if (!number || (number->is_code && !is_stated)) return false;
  if (!number->unit.empty() && number->unit != format.unit) return false;
  const bool is_exact = std::abs(number->real) < largest_exact_integer;
  const bool makes_real = format.type == real && (is_stated || (!is_json && is_exact));
  if (number->integer && !makes_real) {
    row.add(column.name, *number->integer);
  } else if (format.type == real || !is_stated) {
    row.add(column.name, number->real);
  } else if (is_exact && number->real == std::trunc(number->real)) {
    row.add(column.name, static_cast<std::int64_t>(number->real));
  } else {
    return false;
  }
  return true;
}

void AttributeColumns::refuse(const Column& column, std::string_view text,
                              const Place& place) const {
  const CellFormat& format = column.format;
  const auto retype = [&](AttributeType type) {
    return schema_.options.spell_type(column.field, type);
  };
  std::string fault = fmt::format("is not {}", one_of(format.type));
  std::string remedy = "correct it";
  if (format.type == timestamp) {
    if (const DateReadings date = read_date(text, format.date_orders); date.is_ambiguous) {
      fault = "could be read in several ways, and the dates near it do not tell which";
      remedy = "pass " + spell_orders(date.orders);
    } else if (read_date(text, any_date_order).orders.any()) {
      fault = fmt::format("is no date under {}{}", spell_orders(format.date_orders),
                          schema_.options.date_order ? "" : ", as the other dates are");
    } else if (parse_quantity(text, format.numbers)) {
      fault = "is a number, and days or seconds are counted from many different starts";
      remedy = "save the column as dates such as 2024-03-14";
    }
  } else if (is_numeric(format.type)) {
    const char mark = format.numbers.decimal_mark;
    const auto number = parse_quantity(text, format.numbers);
    if (number && number->is_code) {
      fault = "would lose digits as a number";
      remedy = fmt::format("pass {} if it is one", retype(number->integer ? format.type : real));
    } else if (number && !number->unit.empty()) {
      fault = "has another unit than the numbers before it";
    } else if (!number && parse_quantity(text, {mark, true})) {
      fault = fmt::format("has a '{}' that may mark decimals or thousands", other_mark(mark));
      remedy =
          fmt::format("pass --decimal-mark {} for decimals, or --decimal-mark {} for thousands",
                      other_mark(mark), mark);
    }
  }
  if (column.origin == Origin::index) {
    place.fail(fmt::format("{} {}, and the index has this attribute as {}; {}", in_quotes(text),
                           fault, name_of(format.type), remedy));
  }
  place.fail(fmt::format("{} {}; {}, or pass {} to keep the cells as they are", in_quotes(text),
                         fault, remedy, retype(string)));
}

}  // namespace nearstone::cli
