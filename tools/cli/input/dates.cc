// Reads dates and times as people and spreadsheets spell them. The separators are made uniform
// first, so that a few patterns of strptime cover all spellings.
#include "input/dates.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <ctime>
#include <string>

#include "input/numbers.h"
#include "words.h"

namespace nearstone::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t shortest_date = 6;
constexpr std::size_t longest_date = 80;

std::string_view take_letters(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c < 'a' || c > 'z'; });
  const std::string_view letters(text.begin(), end);
  text.remove_prefix(letters.size());
  return letters;
}

void skip_spaces(std::string_view& text) {
  while (take_any(text, {" ", ",", "\u00A0", "\u202F"})) continue;
}

// A NUL must end the string that `text` lies in.
bool take(std::string_view& text, const char* pattern, std::tm& fields) {
  const char* end = strptime(text.data(), pattern, &fields);  // NOLINT(*-stringview-data-usage)
  if (end != nullptr) text.remove_prefix(end - text.data());
  return end != nullptr;
}

struct DateParts {
  std::array<std::string_view, 3> words;
  char separator = '\0';  // If it is the same one both times.
};

DateParts take_parts(std::string_view& text) {
  std::tm unused{};
  if (take(text, "%a", unused)) take_any(text, {"."});
  skip_spaces(text);
  DateParts parts;
  for (std::size_t i = 0; i < parts.words.size(); ++i) {
    if (i > 0) {
      const char next = text.empty() ? '\0' : text.front();
      const char separator = take_any(text, {"-", "/", "."}) ? next : '\0';
      parts.separator = i == 1 || separator == parts.separator ? separator : '\0';
      skip_spaces(text);
    }
    std::string_view& word = parts.words[i];
    word = take_digits(text);
    if (word.empty()) {
      word = take_letters(text);
      if (word == "sept") word.remove_suffix(1);
    } else if (i < 2) {
      take_any(text, {"st", "nd", "rd", "th"});
    }
  }
  return parts;
}

// The zones of RFC 5322, and those of Central Europe.
std::optional<std::chrono::seconds> offset_of(std::string_view zone) {
  static constexpr auto zones = std::to_array<std::pair<std::string_view, int>>({{"", 0},
                                                                                 {"z", 0},
                                                                                 {"utc", 0},
                                                                                 {"gmt", 0},
                                                                                 {"est", -5},
                                                                                 {"edt", -4},
                                                                                 {"cst", -6},
                                                                                 {"cdt", -5},
                                                                                 {"mst", -7},
                                                                                 {"mdt", -6},
                                                                                 {"pst", -8},
                                                                                 {"pdt", -7},
                                                                                 {"cet", 1},
                                                                                 {"cest", 2}});
  const std::string_view name = take_letters(zone);
  const auto* known = std::ranges::find(zones, name, [](auto& entry) { return entry.first; });
  if (known == zones.end()) return {};
  if (zone.empty()) return known->second * 1h;
  std::string digits(zone);
  if (zone.size() == 2 || zone.find(':') == 2) digits.insert(1, 1, '0');  // As in GMT+2.
  std::tm fields{};
  zone = digits;
  if (known->second != 0 || !take(zone, "%z", fields) || !zone.empty()) return {};
  return std::chrono::seconds(fields.tm_gmtoff);
}

// From what follows the date, the time since that day's midnight in UTC.
std::optional<std::chrono::microseconds> time_of_day(std::string_view text) {
  if (text.empty()) return 0us;
  const std::size_t length = text.size();
  skip_spaces(text);
  take_any(text, {"at ", "t", ":"});
  std::tm clock{};
  if (text.size() == length || !take(text, "%H", clock)) return {};
  const bool has_minutes = take(text, ":%M", clock);
  std::string fraction;
  if (has_minutes && take(text, ":%S", clock) && take_any(text, {".", ","})) {
    fraction = take_digits(text);
  }
  fraction.resize(6, '0');
  skip_spaces(text);
  const bool is_after_noon = take_any(text, {"pm", "p.m."});
  if (is_after_noon || take_any(text, {"am", "a.m."})) {
    if (clock.tm_hour > 12) return {};
    clock.tm_hour = clock.tm_hour % 12 + (is_after_noon ? 12 : 0);
  } else if (!has_minutes) {
    return {};
  }
  skip_spaces(text);
  const auto offset = offset_of(text);
  if (!offset) return {};
  return clock.tm_hour * 1h + clock.tm_min * 1min + clock.tm_sec * 1s - *offset +
         std::chrono::microseconds(parse_unsigned(fraction).value_or(0));
}

// From "mar 14 14:30:00 utc 2024", as C and the `date` command print it, to "mar 14 2024 14:30:00
// utc".
void move_year_before_time(std::string& text) {
  const std::size_t year = text.rfind(' ');
  const std::size_t time = text.rfind(' ', text.find(':'));
  if (time >= year || text.size() - year != 5 || !is_digits(text.substr(year + 1))) return;
  std::rotate(&text[time], &text[year], text.data() + text.size());
}

class DateReader {
 public:
  DateReader(const DateParts& parts, std::chrono::microseconds time, DateOrders allowed)
      : parts_(parts),
        joined_(fmt::format("{}/{}/{}", parts.words[0], parts.words[1], parts.words[2])),
        time_(time),
        allowed_(allowed) {}

  DateReadings read() {
    const auto& [first, second, third] = parts_.words;
    const bool has_month_name = !is_digits(first) || !is_digits(second);
    if (!is_digits(third) || (!has_month_name && parts_.separator == '\0')) return {};
    if (first.size() == 4 && is_digits(first)) {
      try_pattern(has_month_name ? "%Y/%b/%d" : "%Y/%m/%d", any_date_order);
    } else if (third.size() == 2 || third.size() == 4) {
      readings_.has_short_year = third.size() == 2;
      if (has_month_name) {
        try_with_year(is_digits(first) ? "%d/%b" : "%b/%d", any_date_order);
      } else {
        read_numbers();
      }
    }
    return readings_;
  }

 private:
  // The orders that are rare with a separator count only if the usual ones fail.
  void read_numbers() {
    const bool has_points = parts_.separator == '.';
    if (has_points && joined_.size() < 8) return;  // A version, such as 1.2.10.
    try_with_year("%d/%m", 1U << day_first);
    if (!has_points || readings_.orders.none()) try_with_year("%m/%d", 1U << month_first);
    if (readings_.has_short_year && parts_.words[0].size() == 2 &&
        (parts_.separator == '-' || readings_.orders.none())) {
      try_pattern("%y/%m/%d", 1U << year_first);
    }
  }

  void try_with_year(std::string pattern, DateOrders orders) {
    try_pattern(pattern.append(readings_.has_short_year ? "/%y" : "/%Y").c_str(), orders);
  }

  void try_pattern(const char* pattern, DateOrders orders) {
    std::string_view text = joined_;
    std::tm fields{};
    if ((orders &= allowed_).none() || !take(text, pattern, fields) || !text.empty()) return;
    const auto day =
        std::chrono::year(fields.tm_year + 1900) / (fields.tm_mon + 1) / fields.tm_mday;
    if (!day.ok() || day.year() < 1y) return;
    const Timestamp time = std::chrono::sys_days(day) + time_;
    if (readings_.orders.any() && time != readings_.time) readings_.is_ambiguous = true;
    readings_.time = time;
    readings_.orders |= orders;
  }

  DateParts parts_;
  std::string joined_;
  std::chrono::microseconds time_;
  DateOrders allowed_;
  DateReadings readings_;
};

}  // namespace

DateReadings read_date(std::string_view text, DateOrders allowed) {
  if (text.size() < shortest_date || text.size() > longest_date) return {};
  if (const auto time = parse_timestamp(text)) return {allowed, *time};
  std::string small(text);
  for (char& c : small) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  move_year_before_time(small);
  text = small;
  const DateParts parts = take_parts(text);
  const auto time = time_of_day(text);
  return time ? DateReader(parts, *time, allowed).read() : DateReadings{};
}

DateReadings read_compact_date(std::string_view digits) {
  if (digits.size() != 8) return {};
  return read_date(fmt::format("{:.4}-{:.2}-{}", digits, digits.substr(4), digits.substr(6)),
                   any_date_order);
}

}  // namespace nearstone::cli
