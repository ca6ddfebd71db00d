// Reads a list of strings from a cell.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nearstone::cli {

// The results are valid until the next call, and for as long as the text is.
class StringListParser {
 public:
  using List = std::span<const std::string_view>;

  StringListParser();
  StringListParser(const StringListParser&) = delete;
  StringListParser& operator=(const StringListParser&) = delete;
  ~StringListParser();

  // At least as much as parsing this text allocates.
  static std::size_t bytes_needed(std::string_view text);

  // From JSON's ["a", "b"], Python's ['a', 'b'] or PostgreSQL's {a,b}. An element that is no string
  // stays as written. `line_padding` bytes after the text must be readable.
  std::optional<List> parse(std::string_view text);
  // From a|b, with the parts trimmed and the empty ones left out.
  List split(std::string_view text, char separator);

 private:
  bool parse_json(std::string_view text);

  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::string translated_;
  std::vector<std::string_view> elements_;
};

// Of | ; and , the one that comes first in this order among those in `text`.
std::optional<char> likeliest_separator(std::string_view text);

}  // namespace nearstone::cli
