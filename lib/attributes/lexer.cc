#include "lib/attributes/lexer.h"

#include <fmt/format.h>

#include <charconv>

#include "lib/refuse.h"
#include "lib/sets/shingler.h"
#include "storage/schema.h"

namespace nearstone::attributes {
namespace {

constexpr std::size_t quoted_bytes = 30;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool continues_character(char c) { return (c & 0xc0) == 0x80; }

bool is_letter(char c) {
  return (storage::folded(c) >= 'a' && storage::folded(c) <= 'z') || c == '_' || (c & 0x80) != 0;
}

std::string_view leading(std::string_view text, bool (*belongs)(char)) {
  return {text.begin(), std::ranges::find_if_not(text, belongs)};
}

}  // namespace

bool Word::is(std::string_view spelling) const {
  return (kind == Kind::bare || kind == Kind::symbol) && storage::equal_in_any_case(text, spelling);
}

Lexer::Lexer(std::string_view text) : text_(text), rest_(text) {
  if (text.size() > max_filter_bytes) {
    refuse(fmt::format("the filter has {} bytes, and the limit is {}; bind long values with ?",
                       text.size(), max_filter_bytes));
  }
  if (!sets::is_utf8(text)) refuse("the filter is not valid UTF-8; convert it to that encoding");
  take();
}

Word Lexer::take() {
  Word word = std::exchange(next_, read());
  rest_.remove_prefix(next_.text.size());
  return word;
}

bool Lexer::take(std::string_view spelling) { return next_.is(spelling) && take().is(spelling); }

void Lexer::fail(const Word& at, std::string_view cause) const {
  const std::string_view before(text_.begin(), at.text.begin());
  const std::string_view after = text_.substr(before.size());
  if (after.empty()) refuse(fmt::format("at the end of the filter: {}", cause));
  std::size_t shown = std::min(after.size(), quoted_bytes);
  while (shown < after.size() && continues_character(after[shown])) ++shown;
  refuse(fmt::format("in the filter at character {}, {:?}{}: {}",
                     1 + std::ssize(before) - std::ranges::count_if(before, continues_character),
                     after.substr(0, shown), shown < after.size() ? "..." : "", cause));
}

Word Lexer::read() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  if (rest_.empty()) return {Word::Kind::end, rest_};
  const char first = rest_[0];
  if (first == '\'' || first == '"' || first == '`') return read_quoted();
  if (is_digit(first) || first == '-' || first == '+' || first == '.') return read_number();
  for (const std::string_view quote : {"‘", "’", "“", "”", "„"}) {
    if (rest_.starts_with(quote))
      fail({Word::Kind::symbol, rest_},
           "this is a typographic quote; write a plain ' around a string");
  }
  if (is_letter(first)) {
    const auto name =
        leading(rest_, [](char c) { return is_letter(c) || is_digit(c) || c == '.'; });
    return {Word::Kind::bare, name, std::string(name)};
  }
  for (const std::string_view pair : {"<=", ">=", "<>", "!=", "==", "&&", "||"}) {
    if (rest_.starts_with(pair)) return {Word::Kind::symbol, rest_.substr(0, 2)};
  }
  return {Word::Kind::symbol, rest_.substr(0, 1)};
}

// A quote that is doubled stands for itself.
Word Lexer::read_quoted() const {
  const char quote = rest_[0];
  std::string content;
  for (std::size_t at = 1;; content += quote, ++at) {
    const std::size_t end = rest_.find(quote, at);
    if (end == std::string_view::npos) {
      fail({Word::Kind::literal, rest_},
           fmt::format("this quote is never closed; within a text, write {0}{0} for {0}", quote));
    }
    content += rest_.substr(at, end - at);
    at = end + 1;
    if (at == rest_.size() || rest_[at] != quote) {
      return {quote == '\'' ? Word::Kind::literal : Word::Kind::quoted_name, rest_.substr(0, at),
              std::move(content)};
    }
  }
}

Word Lexer::read_number() const {
  const std::string_view digits = rest_.substr(rest_[0] == '+' && !rest_.starts_with("+-") ? 1 : 0);
  double real = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), real);
  Word word{Word::Kind::literal, {rest_.begin(), end}, real};
  const char after = end == rest_.end() ? ' ' : *end;
  if (after == '-' && end != digits.begin())
    fail(word, "a date or a string needs single quotes, as in '2024-03-01'");
  if (error == std::errc::result_out_of_range) fail(word, "this number is out of range");
  if (error != std::errc() || !std::isfinite(real) || is_letter(after) || after == '.')
    fail(word, "this is no number; put a string in single quotes, and a name in double ones");
  std::int64_t integer = 0;
  const auto whole = std::from_chars(digits.begin(), digits.end(), integer);
  if (whole.ptr == end && whole.ec == std::errc()) word.value = integer;
  return word;
}

}  // namespace nearstone::attributes
