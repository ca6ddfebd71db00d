// Reads sets and weighted sets from text.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "input/place.h"
#include "nearstone/sets.h"

namespace nearstone::cli {

// Whether the text starts as JSON's arrays and objects do.
inline bool starts_like_json(std::string_view text) {
  return text.starts_with('[') || text.starts_with('{');
}

// Each call returns the bytes() of a set of the parser's type, valid until the next call.
class TokenParser {
 public:
  // The type is `set` or `weights`.
  explicit TokenParser(ValueType type);
  TokenParser(const TokenParser&) = delete;
  TokenParser& operator=(const TokenParser&) = delete;
  ~TokenParser();

  // At least as much as parsing this text allocates, with a copy of the result.
  [[nodiscard]] std::size_t bytes_needed(std::string_view text, char separator) const;

  // From ["a", 7], or for weights also from {"a": 2} or [["a", 2], [7, 0.5]].
  // `line_padding` bytes after the text must be readable.
  std::string_view parse_json(std::string_view text, const Place& place);
  // From "a,b,7", where what reads back the same as an integer is one.
  std::string_view split(std::string_view text, char separator);
  // From "a=2,7=0.5". The tokens are strings, as the keys of a JSON object are.
  std::string_view split_weights(std::string_view text, const Place& place);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace nearstone::cli
