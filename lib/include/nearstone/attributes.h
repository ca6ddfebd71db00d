// The named values that an item may have beside its own, and the filters on them.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace nearstone {

inline constexpr std::size_t max_attributes = 4096;  // Names in one index.
inline constexpr std::size_t max_attribute_name_bytes = 255;
inline constexpr std::size_t max_attribute_bytes = std::size_t{4} << 20;  // All those of one item.
inline constexpr std::size_t max_filter_bytes = std::size_t{1} << 20;
inline constexpr std::size_t max_filter_values = 100'000;  // Written or bound.
inline constexpr std::size_t max_filter_depth = 64;        // Of parentheses and NOT.

// In UTC, within the years 1 to 9999.
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

// In the order of the alternatives of a Value. Stored on disk: never renumber.
enum class AttributeType : std::uint8_t { null, integer, real, boolean, timestamp, string, list };

// Reals are finite, and strings are UTF-8. A list holds strings.
using Value = std::variant<std::monostate, std::int64_t, double, bool, Timestamp, std::string,
                           std::vector<std::string>>;

inline constexpr std::monostate null;

constexpr AttributeType type_of(const Value& value) {
  return static_cast<AttributeType>(value.index());
}

// Those of one item. Names match in any ASCII letter case, and of two equal ones the last counts.
//
// The first value that an index gets under a name settles its type, except that integers and reals
// mix. A null only makes its name known; in an update it takes the attribute away.
class Attributes {
 public:
  using Entry = std::pair<std::string, Value>;

  Attributes() = default;
  Attributes(std::initializer_list<Entry> entries);

  // These throw for a name that is empty or too long. An index checks the rest when it takes them.
  void add(std::string_view name, const Value& value);
  // The same for a string and a list, without a copy on the way.
  void add_string(std::string_view name, std::string_view text);
  void add_list(std::string_view name, std::span<const std::string_view> texts);
  // Keeps the memory, to be filled again.
  void clear() { bytes_.clear(); }

  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  // Null if there is none of this name.
  [[nodiscard]] Value operator[](std::string_view name) const;
  // In the order in which they were added. An index gives out no nulls.
  [[nodiscard]] std::vector<Entry> entries() const;
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  // Whether each name gives the same value in both.
  friend bool operator==(const Attributes& a, const Attributes& b);
  friend std::ostream& operator<<(std::ostream& out, const Attributes& attributes);

 private:
  friend struct AttributeAccess;
  std::string bytes_;
};

// A name that some item of an index has, or has had.
struct AttributeInfo {
  std::string name;  // As it was first spelled.
  // `real` once any value was, and `null` until the first value.
  AttributeType type = AttributeType::null;

  friend bool operator==(const AttributeInfo&, const AttributeInfo&) = default;
};

// What stands for one `?` of a filter: a value, or for `IN ?` a range of them.
struct Parameter {
  template <std::convertible_to<Value> One>
  requires(!std::same_as<One, std::vector<std::string>>) Parameter(One value)
      : values{Value(std::move(value))} {}
  template <std::ranges::range Range>
  requires(!std::convertible_to<Range, std::string_view>) Parameter(const Range& range)
      : values(std::ranges::begin(range), std::ranges::end(range)) {}
  Parameter(std::string_view text) : values{std::string(text)} {}

  std::vector<Value> values;
};

// A filter in the language of docs/filters.md, such as {"year >= ? AND lang IN ('en', 'de')",
// 2020}. By default there is none. Text that is empty or blank is refused, since it is more often a
// slip than a wish for all the items; TRUE matches those.
struct Where {
  Where() = default;
  template <std::convertible_to<std::string_view> Text, class... Bound>
  Where(const Text& filter, const Bound&... bound)
      : text(std::in_place, filter), parameters{Parameter(bound)...} {}

  std::optional<std::string> text;
  std::vector<Parameter> parameters;
};

// ISO 8601, such as 2024-03-01, 2024-03-01 14:30 or 2024-03-01T14:30:05.25+02:00. Without a zone it
// is UTC, and digits below a microsecond are dropped. Empty for any other text.
std::optional<Timestamp> parse_timestamp(std::string_view text);
// Such as 2024-03-01T12:30:05.25Z.
std::string to_string(Timestamp time);

}  // namespace nearstone
