// A filter whose names are looked up and whose values are keys.
//
// Negation has been pushed down to the tests, so each node matches just the rows for which it is
// true, and SQL's "unknown" needs no place of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/attributes/record.h"

namespace nearstone::attributes {

// Of full keys, from `low` up to but not including `high`. A key and then a zero comes next after
// that key.
struct KeyRange {
  [[nodiscard]] bool is_point() const { return high == low + '\0'; }

  std::string low{};
  std::optional<std::string> high{};
};

struct Filter {
  enum class Kind : std::uint8_t {
    all_of,   // True if it has no parts,
    any_of,   // and this false.
    inside,   // The field has a value, or a string in its list, within one of the ranges.
    outside,  // It is not null, and has none.
    missing,
  };

  // Of a test. `cell` is the item's for its field.
  [[nodiscard]] bool passes(std::optional<Cell> cell) const;
  [[nodiscard]] bool matches(Bytes record) const;

  Kind kind = Kind::all_of;
  std::vector<Filter> parts{};
  FieldNumber field = 0;
  std::vector<KeyRange> ranges{};  // Several are all points, distinct and ascending.
};

// `where` has a text. Unless `is_lenient`, a name that the schema lacks is an error.
Filter parse_filter(const Where& where, const storage::Schema& schema, bool is_lenient);

// Lists the names that there are.
std::string describe_unknown(Bytes name, const storage::Schema& schema);

}  // namespace nearstone::attributes
