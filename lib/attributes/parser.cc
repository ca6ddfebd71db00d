// Parses a filter by recursive descent. Each rule is told whether it stands under a negation.
//
//   either     = both {OR both}
//   both       = condition {AND condition}
//   condition  = NOT condition | "(" either ")" | TRUE | FALSE | value comparison name | name
//   [test] test       = comparison value | IS [NOT] (NULL | TRUE | FALSE)
//              | [NOT] (IN ("?" | "(" [value {"," value}] ")") | BETWEEN value AND value
//                       | CONTAINS value)

#include <fmt/format.h>

#include <array>

#include "lib/attributes/filter.h"
#include "lib/attributes/keys.h"
#include "lib/attributes/lexer.h"
#include "lib/refuse.h"
#include "nearstone/options.h"

namespace nearstone::attributes {
namespace {

using Kind = Filter::Kind;

// The outcomes of comparing that make it true.
struct Comparison {
  std::string_view symbol;
  bool below;
  bool equal;
  bool above;
};

constexpr Comparison equals{"=", false, true, false};
constexpr Comparison at_least{">=", false, true, true};
constexpr Comparison at_most{"<=", true, true, false};
constexpr std::array comparisons{equals,
                                 at_least,
                                 at_most,
                                 Comparison{"==", false, true, false},
                                 Comparison{"!=", true, false, true},
                                 Comparison{"<>", true, false, true},
                                 Comparison{"<", true, false, false},
                                 Comparison{">", false, false, true}};

Filter constant(bool truth) { return {truth ? Kind::all_of : Kind::any_of}; }

// Two bounds on one field cost a single range, where each alone might match half the index.
bool absorb(Filter& test, const Filter& other) {
  const auto is_range = [](const Filter& one) {
    return one.kind == Kind::inside && one.ranges.size() == 1 && !one.ranges[0].is_point();
  };
  if (!is_range(test) || !is_range(other) || test.field != other.field) return false;
  auto& [low, high] = test.ranges[0];
  low = std::max(low, other.ranges[0].low);
  if (other.ranges[0].high && (!high || other.ranges[0].high < high)) high = other.ranges[0].high;
  return true;
}

void join(Filter& whole, Filter part) {
  constexpr std::size_t looked_back = 8;
  const std::span last = std::span(whole.parts).last(std::min(whole.parts.size(), looked_back));
  if (whole.kind != Kind::all_of ||
      std::ranges::none_of(last, [&](Filter& one) { return absorb(one, part); }))
    whole.parts.push_back(std::move(part));
}

class Parser {
 public:
  Parser(const Where& where, const storage::Schema& schema, bool is_lenient)
      : lexer_(*where.text),
        parameters_(where.parameters),
        schema_(&schema),
        is_lenient_(is_lenient) {}

  Filter parse() {
    if (lexer_.peek().kind == Word::Kind::end)
      refuse("the filter is empty; leave it out, or write TRUE for all the items");
    Filter filter = either(false);
    if (lexer_.peek().is(")")) lexer_.fail(lexer_.peek(), "this parenthesis was never opened");
    if (lexer_.peek().kind != Word::Kind::end) fail_expecting("AND, OR or the end");
    if (bound_ < parameters_.size())
      refuse(fmt::format("the filter has {} ? for {} parameters", bound_, parameters_.size()));
    return filter;
  }

 private:
  struct Name {
    Word word;
    FieldNumber number;
    AttributeType type;
  };

  [[noreturn]] void fail_expecting(std::string_view what) const {
    lexer_.fail(lexer_.peek(), fmt::format("expected {}", what));
  }

  void expect(std::string_view spelling) {
    if (!lexer_.take(spelling)) fail_expecting(spelling);
  }

  Filter series(std::string_view keyword, bool is_all, Filter (Parser::*part)(bool), bool negated) {
    Filter first = (this->*part)(negated);
    if (!lexer_.peek().is(keyword)) return first;
    Filter whole = constant(is_all != negated);
    join(whole, std::move(first));
    while (lexer_.take(keyword)) join(whole, (this->*part)(negated));
    return whole;
  }

  Filter either(bool negated) { return series("or", false, &Parser::both, negated); }
  Filter both(bool negated) { return series("and", true, &Parser::condition, negated); }

  Filter condition(bool negated) {
    if (lexer_.peek().is("not") || lexer_.peek().is("(")) return nested(negated);
    count(lexer_.peek(), ++tests_);
    if (!is_at_value()) return test(take_name(), negated);
    const Word word = lexer_.peek();
    const Value value = take_value();
    if (const auto comparison = take_comparison()) {
      const Comparison mirrored{{}, comparison->above, comparison->equal, comparison->below};
      return compare(take_name(), mirrored, word, value, negated);
    }
    if (type_of(value) != AttributeType::boolean)
      lexer_.fail(word,
                  "expected a name, or a comparison after this value; to look in a list, write "
                  "name CONTAINS 'x'");
    return constant(std::get<bool>(value) != negated);
  }

  Filter nested(bool negated) {
    const Word opening = lexer_.take();
    if (++depth_ > max_filter_depth)
      lexer_.fail(opening,
                  fmt::format("parentheses and NOT nest more than {} deep", max_filter_depth));
    Filter inner = opening.is("not") ? condition(!negated) : either(negated);
    if (opening.is("(") && !lexer_.take(")")) {
      if (lexer_.peek().kind == Word::Kind::end)
        lexer_.fail(opening, "this parenthesis is never closed");
      fail_expecting("AND, OR or )");
    }
    --depth_;
    return inner;
  }

  Filter test(const Name& name, bool negated) {
    if (const auto comparison = take_comparison())
      return compare_with_next(name, *comparison, negated);
    if (lexer_.take("is")) return is(name, lexer_.take("not") != negated);
    const bool has_not = lexer_.take("not");
    negated = negated != has_not;
    if (lexer_.take("in")) return in(name, negated);
    if (lexer_.take("contains")) return contains(name, negated);
    if (lexer_.take("between")) {
      Filter whole = constant(!negated);
      join(whole, compare_with_next(name, at_least, negated));
      expect("AND");
      join(whole, compare_with_next(name, at_most, negated));
      return whole;
    }
    const Word& next = lexer_.peek();
    const bool stands_alone =
        next.kind == Word::Kind::end || next.is(")") || next.is("and") || next.is("or");
    if (has_not || !stands_alone || !suits(name, AttributeType::boolean))
      fail_expecting(fmt::format("{}IN, BETWEEN or CONTAINS after {:?}",
                                 has_not ? "" : "=, !=, <, <=, >, >=, IS, ", name.word.text));
    return compare(name, equals, name.word, true, negated);
  }

  // Never unknown, unlike a comparison.
  Filter is(const Name& name, bool negated) {
    if (lexer_.take("null")) return {negated ? Kind::outside : Kind::missing, {}, name.number};
    if (!lexer_.peek().is("true") && !lexer_.peek().is("false"))
      fail_expecting("NULL, TRUE or FALSE");
    Filter comparison = compare_with_next(name, equals, negated);
    if (!negated) return comparison;
    return {Kind::any_of, {std::move(comparison), {Kind::missing, {}, name.number}}};
  }

  Filter in(const Name& name, bool negated) {
    std::vector<std::string> keys;
    bool has_null = false;
    const auto add = [&](const Word& word, const Value& value) {
      const auto key = key_of(name, name.type, word, value);
      has_null |= !key;
      if (key) keys.push_back(*key);
    };
    const auto add_next = [&] {
      const Word word = lexer_.peek();
      if (!word.is("?")) return add(word, take_value());
      for (const Value& value : take_parameter()) add(word, value);
    };
    if (lexer_.peek().is("?")) {
      add_next();
    } else {
      if (!lexer_.take("(")) fail_expecting("a list in parentheses, or ?");
      for (bool is_first = true; !lexer_.take(")"); is_first = false) {
        if (!is_first && !lexer_.take(",")) fail_expecting("a comma or )");
        add_next();
      }
    }
    if (keys.empty() && !has_null) return constant(negated);
    return negated && has_null ? constant(false) : among(name, std::move(keys), negated);
  }

  Filter contains(const Name& name, bool negated) {
    if (!suits(name, AttributeType::list)) {
      lexer_.fail(name.word,
                  fmt::format("CONTAINS looks in a list, and this is of type {}; compare it with =",
                              name_of(name.type)));
    }
    const Word word = lexer_.peek();
    const auto key = key_of(name, AttributeType::string, word, take_value());
    return key ? among(name, {*key}, negated) : constant(false);
  }

  static Filter among(const Name& name, std::vector<std::string> keys, bool negated) {
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    Filter filter{negated ? Kind::outside : Kind::inside, {}, name.number};
    for (const std::string& key : keys) filter.ranges.push_back({key, key + '\0'});
    return filter;
  }

  Filter compare_with_next(const Name& name, const Comparison& comparison, bool negated) {
    const Word word = lexer_.peek();
    return compare(name, comparison, word, take_value(), negated);
  }

  [[nodiscard]] Filter compare(const Name& name, const Comparison& comparison, const Word& word,
                               const Value& value, bool negated) const {
    const auto key = key_of(name, name.type, word, value);
    if (!key) return constant(false);
    const bool equal = comparison.equal != negated;
    if (comparison.below == comparison.above) return among(name, {*key}, !equal);
    const bool is_upward = comparison.above != negated;
    const std::string edge = equal == is_upward ? *key : *key + '\0';
    return {Kind::inside, {}, name.number, {is_upward ? KeyRange{edge} : KeyRange{{}, edge}}};
  }

  static bool suits(const Name& name, AttributeType type) {
    return name.type == type || name.type == AttributeType::null;
  }

  // Empty for a null.
  [[nodiscard]] std::optional<std::string> key_of(const Name& name, AttributeType type,
                                                  const Word& word, const Value& value) const {
    if (type == AttributeType::list)
      lexer_.fail(name.word, "this is a list; look in it with CONTAINS");
    if (type_of(value) == AttributeType::null) return std::nullopt;
    if (type == AttributeType::timestamp && type_of(value) == AttributeType::string) {
      const auto time = parse_timestamp(std::get<std::string>(value));
      if (!time)
        lexer_.fail(
            word, "this is no timestamp; write one as '2024-03-01' or '2024-03-01T14:30:00+01:00'");
      return key_of(name, type, word, *time);
    }
    if (type_of(value) == AttributeType::list ||
        (type != AttributeType::null && !are_alike(type, type_of(value)))) {
      lexer_.fail(word,
                  fmt::format("this is of type {}, and cannot be compared with {:?}, of type {}",
                              name_of(type_of(value)), std::get<std::string>(name.word.value),
                              name_of(name.type)));
    }
    std::string bytes;
    append_cell(value, bytes);
    Bytes rest = bytes;
    const Cell cell = *Cell::take(rest);
    // An infinite bound opens a range.
    const bool is_number = cell.type() == AttributeType::real && !std::isnan(cell.as<double>());
    if (const auto fault = is_number ? std::nullopt : fault_of(cell))
      lexer_.fail(word, "this value " + *fault);
    return full_key_of(cell);
  }

  std::optional<Comparison> take_comparison() {
    for (const Comparison& comparison : comparisons) {
      if (lexer_.take(comparison.symbol)) return comparison;
    }
    return std::nullopt;
  }

  Name take_name() {
    const Word& next = lexer_.peek();
    if ((next.kind != Word::Kind::bare && next.kind != Word::Kind::quoted_name) || next.is("and") ||
        next.is("or"))
      fail_expecting("the name of an attribute");
    Word word = lexer_.take();
    const std::string& name = std::get<std::string>(word.value);
    if (const auto number = schema_->find(name))
      return {std::move(word), *number, schema_->fields[*number].type};
    if (!is_lenient_) lexer_.fail(word, describe_unknown(name, *schema_));
    return {std::move(word), max_attributes, AttributeType::null};
  }

  [[nodiscard]] bool is_at_value() const {
    const Word& next = lexer_.peek();
    return next.kind == Word::Kind::literal || next.is("?") || next.is("true") || next.is("false");
  }

  Value take_value() {
    const Word word = lexer_.peek();
    if (word.is("null")) lexer_.fail(word, "nothing equals NULL; write IS NULL or IS NOT NULL");
    if (!is_at_value()) {
      fail_expecting(word.kind == Word::Kind::end || word.kind == Word::Kind::symbol
                         ? "a value"
                         : "a value; a string goes in single quotes");
    }
    if (word.is("?")) {
      const std::span<const Value> values = take_parameter();
      if (values.size() != 1)
        lexer_.fail(word, "this takes one value; a list of them goes with IN");
      return values[0];
    }
    count(lexer_.take(), ++values_);
    return word.kind == Word::Kind::literal ? word.value : word.is("true");
  }

  std::span<const Value> take_parameter() {
    const Word word = lexer_.take();
    if (bound_ == parameters_.size())
      lexer_.fail(word, fmt::format("this ? has no value, as {} were given", bound_));
    count(word, values_ += parameters_[bound_].values.size());
    return parameters_[bound_++].values;
  }

  void count(const Word& word, std::size_t so_far) const {
    if (so_far > max_filter_values)
      lexer_.fail(word, fmt::format("a filter has at most {} values; split it", max_filter_values));
  }

  Lexer lexer_;
  std::span<const Parameter> parameters_;
  const storage::Schema* schema_;
  bool is_lenient_;
  std::size_t bound_ = 0;
  std::size_t values_ = 0;
  std::size_t tests_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

Filter parse_filter(const Where& where, const storage::Schema& schema, bool is_lenient) {
  return Parser(where, schema, is_lenient).parse();
}

}  // namespace nearstone::attributes
