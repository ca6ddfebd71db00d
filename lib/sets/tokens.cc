#include "lib/sets/tokens.h"

#include <fmt/core.h>

#include "nearstone/sets.h"
#include "storage/keys.h"

namespace nearstone {
namespace {

constexpr char is_string = 1;
constexpr char has_weight = 2;

template <class Number>
void append_number(std::string& bytes, Number number) {
  bytes += storage::bytes_of(&number, 1);
}

void append(std::string& bytes, char flags, std::string_view token) {
  if (token.size() > max_document_bytes) {
    throw Error(Errc::invalid_value, fmt::format("a token has {} bytes, and a whole set at most {}",
                                                 token.size(), max_document_bytes));
  }
  bytes += static_cast<char>(flags | is_string);
  append_number(bytes, static_cast<std::uint32_t>(token.size()));
  bytes += token;
}

void append(std::string& bytes, char flags, std::int64_t token) {
  bytes += flags;
  append_number(bytes, token);
}

}  // namespace

Set::Set(std::initializer_list<Token> tokens) {
  for (const Token& token : tokens) std::visit([&](const auto& one) { add(one); }, token);
}

void Set::add(std::string_view token) { append(bytes_, 0, token); }
void Set::add(std::int64_t token) { append(bytes_, 0, token); }

WeightedSet::WeightedSet(std::initializer_list<std::pair<Token, double>> tokens) {
  for (const auto& token : tokens)
    std::visit([&](const auto& one) { add(one, token.second); }, token.first);
}

void WeightedSet::add(std::string_view token, double weight) {
  append(bytes_, has_weight, token);
  append_number(bytes_, weight);
}

void WeightedSet::add(std::int64_t token, double weight) {
  append(bytes_, has_weight, token);
  append_number(bytes_, weight);
}

namespace sets {

std::optional<TokenView> TokenReader::next() {
  if (rest_.size() < 5 || (rest_[0] & ~(is_string | has_weight)) != 0) return std::nullopt;
  const bool is_text = (rest_[0] & is_string) != 0;
  const std::size_t end = is_text ? std::size_t{5} + storage::load<std::uint32_t>(&rest_[1]) : 9;
  const std::size_t size = end + ((rest_[0] & has_weight) != 0 ? sizeof(double) : 0);
  if (size > rest_.size()) return std::nullopt;
  TokenView token;
  if (is_text) {
    token.text = rest_.substr(5, end - 5);
  } else {
    token.number = storage::load<std::int64_t>(&rest_[1]);
  }
  if (size > end) token.weight = storage::load<double>(&rest_[end]);
  rest_.remove_prefix(size);
  return token;
}

void restore(Vector original, Item& item) {
  if (original.type == ValueType::text) {
    item.text = original.bytes();
    return;
  }
  for (TokenReader reader(original.bytes()); const auto token = reader.next();) {
    item.set.push_back(token->text ? Token(std::string(*token->text)) : Token(token->number));
    if (original.type == ValueType::weights) item.weights.push_back(token->weight.value_or(1));
  }
}

}  // namespace sets
}  // namespace nearstone
