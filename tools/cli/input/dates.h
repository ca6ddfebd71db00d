// Reads dates and times as people and spreadsheets spell them.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "nearstone/attributes.h"

namespace nearstone::cli {

// Of the numbers in a date such as 03/04/05.
enum DateOrder : std::uint8_t { day_first, month_first, year_first };
inline constexpr std::size_t date_order_count = 3;
using DateOrders = std::bitset<date_order_count>;
inline constexpr DateOrders any_date_order{(1U << date_order_count) - 1};

inline constexpr std::array<std::string_view, date_order_count> date_order_names{"dmy", "mdy",
                                                                                 "ymd"};

struct DateReadings {
  DateOrders orders;  // Those under which the text is a date.
  Timestamp time;     // Under one of them.
  bool is_ambiguous = false;
  bool has_short_year = false;
};

// Without a zone, the time is UTC. Two-digit years are 1969 to 2068.
DateReadings read_date(std::string_view text, DateOrders allowed);
// Such as 20240314, which is a number unless something else says that it is a date.
DateReadings read_compact_date(std::string_view digits);

}  // namespace nearstone::cli
