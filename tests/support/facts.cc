#include "tests/support/facts.h"

#include <fmt/core.h>

#include <limits>
#include <map>

namespace nearstone::test {
namespace {

using namespace std::chrono;
using namespace std::string_view_literals;

Value draw_integer(Dice& dice) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (!dice.one_in(4)) return dice.between(-5, 12);
  // Doubles are 2 apart from 2^53 on, and 1,024 apart below 2^63.
  constexpr std::array<std::int64_t, 6> edges{
      1LL << 53,         -(1LL << 53),         1LL << 32,
      Limits::min() + 2, Limits::max() - 1023, Limits::max() - 2};
  const std::int64_t edge = dice.pick(edges);
  return edge + dice.between(-2, 2);
}

Value draw_number(Dice& dice) {
  using Limits = std::numeric_limits<double>;
  if (dice.one_in(3)) return draw_integer(dice);
  if (!dice.one_in(3)) return static_cast<double>(dice.between(-20, 48)) / 4;
  constexpr std::array edges{0.0,    0.1,           1e-7,   0x1p53,        0x1p53 + 2,
                             0x1p63, 0x1p63 - 1024, 0x1p64, Limits::max(), Limits::denorm_min()};
  const double edge = dice.pick(edges);
  return dice.one_in(2) ? edge : -edge;
}

Value draw_time(Dice& dice) {
  constexpr Timestamp first = sys_days(1y / 1 / 1);
  constexpr Timestamp last = sys_days(9999y / 12 / 31) + 24h - 1us;
  if (dice.one_in(10)) return dice.one_in(2) ? first : last;
  const Timestamp day =
      sys_days(dice.one_in(3) ? 1970y / 1 / 1 : 2024y / 2 / 29) + days(dice.between(-4, 4));
  return day + dice.pick(std::array<microseconds, 5>{0us, 1us, -1us, 250ms, 14h + 30min});
}

Value draw_list(Dice& dice) {
  Strings list(dice.one_in(400) ? 200 : dice.below(4));
  for (std::string& member : list) member = draw_string(dice);
  return list;
}

}  // namespace

constexpr Field serial{"serial", AttributeType::integer,
                       [](Dice& dice) { return Value(dice.between(0, serial_count)); }};
constexpr Field price{"price", AttributeType::real, draw_number};
constexpr std::array<Field, 8> fields{
    serial,
    price,
    {"n", AttributeType::integer, draw_integer},
    {"draft", AttributeType::boolean, [](Dice& dice) { return Value(dice.one_in(3)); }},
    {"seen_at", AttributeType::timestamp, draw_time},
    {"Title", AttributeType::string, [](Dice& dice) { return Value(draw_string(dice)); }},
    {"größe \"in\" cm", AttributeType::integer,
     [](Dice& dice) { return Value(dice.between(0, 2)); }},
    {"tags", AttributeType::list, draw_list}};

std::string draw_string(Dice& dice) {
  constexpr std::array odd{""sv,  "a"sv,      "A"sv,    "ab"sv, "\0"sv,   "a\0"sv,        "a\0b"sv,
                           "é"sv, "日本語"sv, "it's"sv, "?"sv,  "\x7f"sv, "\U0010ffff"sv, "a\\"sv};
  switch (dice.below(4)) {
    case 0: return std::string(dice.pick(odd));
    case 1: return 'w' + std::to_string(dice.skewed(300));
    case 2: {
      std::string text(dice.between(37, 44), 'p');
      return text += dice.pick(odd);
    }
    default: return std::string(60, 'p') + std::to_string(dice.skewed(300));
  }
}

Attributes draw_attributes(Dice& dice, std::uint64_t rarity) {
  Attributes attributes;
  if (dice.one_in(10)) return attributes;
  const std::size_t first = dice.below(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields.at((first + i) % fields.size());
    if (dice.one_in(rarity)) attributes.add(field.name, field.draw(dice));
  }
  return attributes;
}

Attributes draw_changes(Dice& dice) {
  if (dice.one_in(20)) return all_null();
  Attributes changes;
  for (std::size_t left = dice.below(4); left > 0; --left) {
    const Field& field = dice.pick(fields);
    changes.add(field.name, dice.one_in(4) ? Value() : field.draw(dice));
  }
  return changes;
}

Attributes all_null() {
  Attributes nulls;
  for (const Field& field : fields) nulls.add(field.name, null);
  return nulls;
}

Attributes updated(const Attributes& stored, const Attributes& changes) {
  std::map<std::string, Value> latest;
  for (const Attributes* attributes : {&stored, &changes}) {
    for (auto& [name, value] : attributes->entries()) latest[name] = std::move(value);
  }
  Attributes result;
  for (const auto& [name, value] : latest) {
    if (!is_null(value)) result.add(name, value);
  }
  return result;
}

std::string iso_8601(Timestamp time) {
  const sys_days day = floor<days>(time);
  const year_month_day date(day);
  const hh_mm_ss clock(time - day);
  std::string text = fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                                 unsigned{date.day()});
  if (time == day) return text;
  return text + fmt::format("T{:02}:{:02}:{:02}.{:06}Z", clock.hours().count(),
                            clock.minutes().count(), clock.seconds().count(),
                            clock.subseconds().count());
}

}  // namespace nearstone::test
