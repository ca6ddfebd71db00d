// Reads sets and weighted sets from text.
#include "input/token_parser.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>

#include "input/line_reader.h"
#include "input/numbers.h"
#include "input/parts.h"
#include "words.h"

namespace nearstone::cli {
namespace {

namespace json = simdjson::ondemand;

std::optional<std::int64_t> parse_plain_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return {};
  if (has_leading_zero(text) || text.starts_with("-0")) return {};
  return value;
}

double read_weight(std::string_view text, const Place& place) {
  const std::optional<double> weight = parse_number(text);
  if (!weight || !(*weight >= 0 && *weight <= max_weight)) {
    place.fail(fmt::format("the weight {} is not a number from 0 to {}", in_quotes(trimmed(text)),
                           max_weight));
  }
  return *weight;
}

}  // namespace

class TokenParser::Parts {
 public:
  explicit Parts(ValueType type) : weighted_(type == ValueType::weights) {}

  [[nodiscard]] bool is_weighted() const { return weighted_; }

  void clear() {
    set_.clear();
    weights_.clear();
  }

  [[nodiscard]] std::string_view bytes() const {
    return weighted_ ? weights_.bytes() : set_.bytes();
  }

  template <class Word>
  void add(const Word& token, double weight = 1) {
    if (weighted_) {
      weights_.add(token, weight);
    } else {
      set_.add(token);
    }
  }

  void add_json(std::string_view text, const Place& place) {
    json::document document = parser_.iterate(text, text.size() + line_padding);
    if (text.starts_with('{')) {
      require_weighted(place);
      for (json::field field : document.get_object()) {
        const std::string_view token = field.unescaped_key();
        add(token, read_weight(field.value().raw_json_token(), place));
      }
    } else {
      for (json::value entry : document.get_array()) add_entry(entry, place);
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    }
  }

  void require_weighted(const Place& place) const {
    if (!weighted_) place.fail("a set has no weights; they need the metric weighted_jaccard");
  }

 private:
  void add_entry(json::value entry, const Place& place) {
    if (entry.type().value() != json::json_type::array) {
      with_token(entry, place, [&](auto token) { add(token); });
      return;
    }
    require_weighted(place);
    Token token;
    std::size_t position = 0;
    for (json::value part : entry.get_array()) {
      if (position == 0) {
        with_token(part, place, [&](auto word) { keep(token, word); });
      } else if (position == 1) {
        const double weight = read_weight(part.raw_json_token(), place);
        std::visit([&](const auto& word) { add(word, weight); }, token);
      }
      ++position;
    }
    if (position != 2) place.fail("an array within the weights must be a token and its weight");
  }

  static void keep(Token& token, std::string_view word) { token = std::string(word); }
  static void keep(Token& token, std::int64_t number) { token = number; }

  template <class Take>
  static void with_token(json::value value, const Place& place, const Take& take) {
    std::int64_t number = 0;
    if (value.type().value() == json::json_type::string) {
      take(value.get_string().value());
    } else if (value.get(number) == simdjson::SUCCESS) {
      take(number);
    } else {
      place.fail(fmt::format("the token {} is not a string or an integer from -2^63 to 2^63 - 1",
                             in_quotes(trimmed(value.raw_json_token()))));
    }
  }

  bool weighted_;
  json::parser parser_;
  Set set_;
  WeightedSet weights_;
};

TokenParser::TokenParser(ValueType type) : parts_(std::make_unique<Parts>(type)) {}
TokenParser::~TokenParser() = default;

// The set is held twice as it grows and once as the copy, beside the JSON parser's index.
std::size_t TokenParser::bytes_needed(std::string_view text, char separator) const {
  const auto tokens = static_cast<std::size_t>(std::ranges::count(text, separator));
  return 3 * text.size() + (parts_->is_weighted() ? 72 : 36) * tokens;
}

std::string_view TokenParser::parse_json(std::string_view text, const Place& place) {
  parts_->clear();
  try {
    parts_->add_json(text, place);
  } catch (const simdjson::simdjson_error&) {
    place.fail(fmt::format(R"({} is not JSON such as ["a", 7] or {{"a": 2}}, with double quotes)",
                           in_quotes(text)));
  }
  return parts_->bytes();
}

std::string_view TokenParser::split(std::string_view text, char separator) {
  parts_->clear();
  for_each_part(text, separator, [&](std::string_view token) {
    if (const auto number = parse_plain_integer(token)) {
      parts_->add(*number);
    } else {
      parts_->add(token);
    }
  });
  return parts_->bytes();
}

std::string_view TokenParser::split_weights(std::string_view text, const Place& place) {
  parts_->clear();
  parts_->require_weighted(place);
  for_each_part(text, ',', [&](std::string_view part) {
    const std::size_t sign = part.rfind('=');
    if (sign == std::string_view::npos) {
      place.fail(fmt::format("{} has no weight; write it as in a=2,b=0.5", in_quotes(part)));
    }
    parts_->add(trimmed(part.substr(0, sign)), read_weight(part.substr(sign + 1), place));
  });
  return parts_->bytes();
}

}  // namespace nearstone::cli
