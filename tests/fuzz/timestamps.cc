// A text is no time, or one that an index can store and that reads back the same.

#include "lib/attributes/timestamps.h"

#include "input/dates.h"
#include "tests/fuzz/target.h"
#include "tests/support/facts.h"

namespace nearstone::fuzz {
namespace {

void run(Bytes text) {
  // Each order of day and month that it names gives a time, and unless it is ambiguous the same.
  const cli::DateReadings readings = cli::read_date(text, cli::any_date_order);
  for (std::size_t order = 0; order < cli::date_order_count; ++order) {
    if (!readings.orders[order]) continue;
    const cli::DateReadings one = cli::read_date(text, cli::DateOrders().set(order));
    require(one.orders.any() && (readings.is_ambiguous || one.time == readings.time));
  }

  const std::optional<Timestamp> time = parse_timestamp(text);
  if (!time) return;
  require(attributes::is_in_range(*time));
  require(parse_timestamp(to_string(*time)) == time);
  require(parse_timestamp(test::iso_8601(*time)) == time);
  if (text.size() == 10) require(test::iso_8601(*time) == text);
}

Seeds seeds() {
  return {"2024-02-29",
          "0001-01-01 00:00",
          "1969-12-31t23:59:60z",
          "9999-12-31T23:59:59,9999999 +01:30",
          "03/04/05",
          "Fri, 1st Sept 2023 at 2:30:15.5 p.m. GMT+2",
          "31.12.9999 23:59 CET",
          "Jan 1, 0001 12 am"};
}

}  // namespace

constexpr Target timestamps{"timestamps", seeds, run};

}  // namespace nearstone::fuzz
