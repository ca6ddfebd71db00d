#include "lib/attributes/timestamps.h"

#include <fmt/format.h>

namespace nearstone {
namespace {

namespace chrono = std::chrono;

// strptime would take 2024-2-30 and 24-1-1, and knows no fractions of a second.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool has_ended() const { return rest_.empty(); }
  [[nodiscard]] bool has_succeeded() const { return is_sound_ && has_ended(); }
  [[nodiscard]] bool is_at_digit() const {
    return !has_ended() && rest_[0] >= '0' && rest_[0] <= '9';
  }

  bool take(std::string_view any_of) {
    if (has_ended() || any_of.find(rest_[0]) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(std::string_view any_of) { is_sound_ &= take(any_of); }

  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && is_at_digit(); --digits, rest_.remove_prefix(1))
      value = 10 * value + rest_[0] - '0';
    is_sound_ &= digits == 0 && value <= most;
    return value;
  }

 private:
  std::string_view rest_;
  bool is_sound_ = true;
};

chrono::microseconds take_time_of_day(Scanner& scanner) {
  chrono::microseconds time = chrono::hours(scanner.number(2, 23));
  scanner.expect(":");
  time += chrono::minutes(scanner.number(2, 59));
  if (!scanner.take(":")) return time;
  time += chrono::seconds(scanner.number(2, 60));
  if (!scanner.take(".,")) return time;
  chrono::microseconds unit = chrono::seconds(1);
  do {
    time += scanner.number(1, 9) * (unit /= 10);
  } while (scanner.is_at_digit());
  return time;
}

chrono::minutes take_zone(Scanner& scanner) {
  if (scanner.has_ended()) return {};
  scanner.take(" ");
  if (scanner.take("Zz")) return {};
  const bool is_west = scanner.take("-");
  if (!is_west) scanner.expect("+");
  chrono::minutes offset = chrono::hours(scanner.number(2, 23));
  if (scanner.take(":") || scanner.is_at_digit()) offset += chrono::minutes(scanner.number(2, 59));
  return is_west ? -offset : offset;
}

}  // namespace

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  Scanner scanner(text);
  const chrono::year year(scanner.number(4, 9999));
  scanner.expect("-");
  const int month = scanner.number(2, 12);
  scanner.expect("-");
  const chrono::year_month_day date = year / month / scanner.number(2, 31);
  if (!date.ok()) return std::nullopt;
  Timestamp time = chrono::sys_days(date);
  if (scanner.take("Tt ")) {
    time += take_time_of_day(scanner);
    time -= take_zone(scanner);
  }
  return scanner.has_succeeded() && attributes::is_in_range(time) ? std::optional(time)
                                                                  : std::nullopt;
}

std::string to_string(Timestamp time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}", int{date.year()},
                  unsigned{date.month()}, unsigned{date.day()}, clock.hours().count(),
                  clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
  text.resize(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text + 'Z';
}

}  // namespace nearstone
