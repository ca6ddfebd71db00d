// Seeded attributes of every type, with the values that are hard to store and to order.
#pragma once

#include <array>

#include "nearstone/attributes.h"
#include "tests/support/dice.h"

namespace nearstone::test {

using Strings = std::vector<std::string>;

inline bool is_null(const Value& value) { return type_of(value) == AttributeType::null; }

// Values repeat often enough for equality to find some.
struct Field {
  const char* name;
  AttributeType type;
  Value (*draw)(Dice& dice);
};

inline constexpr std::int64_t serial_count = 20'000;

extern const Field serial;  // Integers from 0 to serial_count.
extern const Field price;   // Integers and reals.
// Those two and others.
extern const std::array<Field, 8> fields;

// Some are empty, hold NUL or are not ASCII, and many differ only around or after the 40th byte.
std::string draw_string(Dice& dice);
// Each field is there once in `rarity` times. Now and then there is none, or a long list.
Attributes draw_attributes(Dice& dice, std::uint64_t rarity = 2);
// For an update: a few fields, some of them null.
Attributes draw_changes(Dice& dice);
// A null for each field, which makes its name known.
Attributes all_null();

// What an update leaves.
Attributes updated(const Attributes& stored, const Attributes& changes);
std::string iso_8601(Timestamp time);

}  // namespace nearstone::test
