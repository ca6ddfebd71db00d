#include "tests/support/conditions.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <ostream>

namespace nearstone::test {
namespace {

using Form = Condition::Form;

Truth truth_of(bool holds) { return holds ? Truth::yes : Truth::no; }

std::optional<long double> number_in(const Value& value) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every int64");
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

Truth compare(const Value& a, Form form, const Value& b) {
  if (is_null(a) || is_null(b)) return Truth::unknown;
  const bool is_less = number_in(a) ? *number_in(a) < *number_in(b) : a < b;
  const bool is_greater = number_in(a) ? *number_in(a) > *number_in(b) : a > b;
  switch (form) {
    case Form::equal: return truth_of(!is_less && !is_greater);
    case Form::unequal: return truth_of(is_less || is_greater);
    case Form::less: return truth_of(is_less);
    case Form::at_most: return truth_of(!is_greater);
    case Form::greater: return truth_of(is_greater);
    default: return truth_of(!is_less);
  }
}

class Speller {
 public:
  Speller(Where& where, Dice& dice) : where_(where), text_(where.text.emplace()), dice_(dice) {}

  // Parentheses come where the forms around it bind more tightly, and now and then for nothing.
  void spell(const Condition& condition, Form around = Form::any) {
    const bool is_enclosed = condition.form > around || dice_.one_in(8);
    if (is_enclosed) sign("(");
    if (condition.form == Form::negation) {
      spell_negation(condition.parts[0]);
    } else if (condition.form > Form::negation) {
      for (const Condition& part : condition.parts) {
        if (&part != condition.parts.data()) word(condition.form == Form::all ? "AND" : "OR");
        spell(part, condition.form);
      }
    } else {
      spell_test(condition, false);
    }
    if (is_enclosed) sign(")");
  }

 private:
  void spell_negation(const Condition& part) {
    if (part.form >= Form::in && part.form <= Form::is && dice_.one_in(2))
      return spell_test(part, true);
    word("NOT");
    spell(part, Form::negation);
  }

  void spell_test(const Condition& test, bool is_negated) {
    if (test.form == Form::constant) return keyword_for(test.values[0]);
    if (test.form < Form::in) return spell_comparison(test);
    name(test.name);
    if (test.form == Form::is) word("IS");
    if (is_negated) word("NOT");
    if (test.form == Form::is) keyword_for(test.values[0]);
    if (test.form == Form::in) spell_members(test.values);
    if (test.form == Form::between || test.form == Form::contains) {
      word(test.form == Form::between ? "BETWEEN" : "CONTAINS");
      value(test.values[0]);
    }
    if (test.form == Form::between) {
      word("AND");
      value(test.values[1]);
    }
  }

  void spell_comparison(const Condition& test) {
    constexpr std::array forwards{"=", "!=", "<", "<=", ">", ">="};
    constexpr std::array backwards{"==", "<>", ">", ">=", "<", "<="};
    const auto which = static_cast<std::size_t>(test.form);
    const bool is_backwards = dice_.one_in(4);
    is_backwards ? value(test.values[0]) : name(test.name);
    sign((is_backwards ? backwards : forwards).at(which));
    is_backwards ? name(test.name) : value(test.values[0]);
  }

  void spell_members(const std::vector<Value>& members) {
    word("IN");
    if (members.empty() || dice_.one_in(3)) {
      where_.parameters.emplace_back(members);
      return sign("?");
    }
    for (const Value& member : members) {
      sign(&member == members.data() ? "(" : ",");
      value(member);
    }
    sign(")");
  }

  void value(Value given) {
    const auto* time = std::get_if<Timestamp>(&given);
    const bool is_bound = is_null(given) || dice_.one_in(3);
    if (time != nullptr && (!is_bound || dice_.one_in(2))) given = iso_8601(*time);
    if (is_bound) {
      where_.parameters.emplace_back(given);
      sign("?");
    } else if (const auto* integer = std::get_if<std::int64_t>(&given)) {
      word(std::to_string(*integer));
    } else if (const auto* real = std::get_if<double>(&given)) {
      word(fmt::format("{}", *real));
    } else if (const auto* text = std::get_if<std::string>(&given)) {
      quote(*text, '\'');
    } else {
      keyword_for(given);
    }
  }

  void name(const std::string& plain) {
    if (plain.find(' ') == std::string::npos && !dice_.one_in(4)) return word(plain);
    quote(in_any_case(plain), dice_.one_in(2) ? '"' : '`');
  }

  void keyword_for(const Value& constant) {
    word(is_null(constant) ? "NULL" : std::get<bool>(constant) ? "TRUE" : "FALSE");
  }

  void quote(std::string_view inner, char mark) {
    text_ += {' ', mark};
    for (const char c : inner) text_.append(c == mark ? 2 : 1, c);
    text_ += mark;
    needs_space_ = true;
  }

  void word(const std::string& letters) {
    if (needs_space_ || dice_.one_in(2)) text_ += dice_.one_in(8) ? "\r\n\t" : " ";
    text_ += in_any_case(letters);
    needs_space_ = true;
  }

  void sign(std::string_view marks) {
    if (dice_.one_in(2)) text_ += ' ';
    text_ += marks;
    needs_space_ = false;
  }

  std::string in_any_case(std::string letters) {
    for (char& c : letters) {
      if ((c | 0x20) >= 'a' && (c | 0x20) <= 'z' && dice_.one_in(4)) c ^= 0x20;
    }
    return letters;
  }

  Where& where_;
  std::string& text_;
  Dice& dice_;
  bool needs_space_ = false;
};

Condition draw_test(Dice& dice) {
  const Field& field = dice.pick(fields);
  Condition test{Form::is, field.name};
  const bool is_boolean = field.type == AttributeType::boolean;
  if (dice.one_in(is_boolean ? 3 : 8)) {
    test.values.push_back(is_boolean && !dice.one_in(3) ? Value(dice.one_in(2)) : null);
  } else if (is_boolean && dice.one_in(2)) {
    test.form = Form::alone;
  } else if (field.type == AttributeType::list) {
    test.form = Form::contains;
    test.values.push_back(dice.one_in(30) ? Value() : draw_string(dice));
  } else {
    test.form = static_cast<Form>(dice.below(static_cast<std::size_t>(Form::contains)));
    const bool has_ends = test.form == Form::between;
    test.values.resize(test.form == Form::in ? dice.below(12) : has_ends ? 2 : 1);
    // Integers are compared with reals too.
    const Field& source = field.type == AttributeType::integer && dice.one_in(4) ? price : field;
    for (Value& value : test.values) value = dice.one_in(30) ? Value() : source.draw(dice);
    if (has_ends && compare(test.values[0], Form::greater, test.values[1]) == Truth::yes &&
        !dice.one_in(8)) {
      std::swap(test.values[0], test.values[1]);
    }
  }
  return test;
}

}  // namespace

Truth Condition::truth(const Attributes& attributes) const {
  const Value own = name.empty() ? Value() : attributes[name];
  Truth result = form == Form::all ? Truth::yes : Truth::no;
  switch (form) {
    case Form::in:
      for (const Value& value : values) result = std::max(result, compare(own, Form::equal, value));
      return result;
    case Form::between:
      return std::min(compare(own, Form::at_least, values[0]),
                      compare(own, Form::at_most, values[1]));
    case Form::contains:
      if (is_null(own) || is_null(values[0])) return Truth::unknown;
      return truth_of(std::ranges::count(std::get<Strings>(own), std::get<std::string>(values[0])) >
                      0);
    case Form::is: return truth_of(own == values[0]);
    case Form::alone: return compare(own, Form::equal, true);
    case Form::constant: return truth_of(std::get<bool>(values[0]));
    case Form::negation:
      return static_cast<Truth>(2 - static_cast<int>(parts[0].truth(attributes)));
    case Form::all:
      for (const Condition& part : parts) result = std::min(result, part.truth(attributes));
      return result;
    case Form::any:
      for (const Condition& part : parts) result = std::max(result, part.truth(attributes));
      return result;
    default: return compare(own, form, values[0]);
  }
}

Filter::Filter(Condition tree, Dice& dice) : condition(std::move(tree)) {
  Speller(where, dice).spell(condition);
}

std::ostream& operator<<(std::ostream& out, const Filter& filter) {
  for (const char c : *filter.where.text) out << (c == '\0' ? "\\0" : std::string(1, c));
  for (const Parameter& parameter : filter.where.parameters) {
    Attributes shown;
    for (std::size_t i = 0; i < parameter.values.size(); ++i)
      shown.add(std::to_string(i), parameter.values[i]);
    out << "\n  with " << shown;
  }
  return out;
}

Condition draw_condition(Dice& dice, std::size_t depth) {
  if (dice.one_in(40)) return {.values = {dice.one_in(2)}};
  if (dice.one_in(4)) return {.form = Form::negation, .parts = {draw_condition(dice, depth)}};
  if (depth == 0) return draw_test(dice);
  Condition joined{dice.one_in(2) ? Form::all : Form::any};
  joined.parts.resize(1 + dice.skewed(4));
  for (Condition& part : joined.parts) part = draw_condition(dice, dice.below(depth));
  return joined;
}

Filter draw_narrow_filter(Dice& dice) {
  const std::int64_t first = dice.between(0, serial_count);
  const Condition range{Form::between, serial.name, {first, first + serial_count / 25}};
  return {{.form = Form::all, .parts = {draw_condition(dice, 1), range}}, dice};
}

}  // namespace nearstone::test
