// Filters as trees, judged by the rules of SQL without the library, and written out for it.
#pragma once

#include "tests/support/facts.h"

namespace nearstone::test {

// In this order AND is the least of its parts, and OR the greatest.
enum class Truth : std::uint8_t { no, unknown, yes };

struct Condition {
  enum class Form : std::uint8_t {
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least,
    in,
    between,
    contains,
    is,     // Its value is null, true or false.
    alone,  // A boolean name.
    constant,
    negation,
    all,
    any,
  };

  [[nodiscard]] Truth truth(const Attributes& attributes) const;

  Form form = Form::constant;
  std::string name{};
  std::vector<Value> values{};
  std::vector<Condition> parts{};
};

struct Filter {
  // Spells the condition in one of the ways that the language has, with values written or bound.
  Filter(Condition tree, Dice& dice);

  [[nodiscard]] bool keeps(const Attributes& attributes) const {
    return condition.truth(attributes) == Truth::yes;
  }
  friend std::ostream& operator<<(std::ostream& out, const Filter& filter);

  Condition condition;
  Where where;
};

// On the names and values of facts.h, with up to `depth` levels of NOT, AND and OR.
Condition draw_condition(Dice& dice, std::size_t depth);
inline Filter draw_filter(Dice& dice) { return {draw_condition(dice, dice.below(4)), dice}; }
// Keeps at most a few items in a hundred.
Filter draw_narrow_filter(Dice& dice);

}  // namespace nearstone::test
