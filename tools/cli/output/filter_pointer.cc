// Shows where in a filter the mistake is.
#include "output/filter_pointer.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "formats/escape.h"
#include "input/numbers.h"
#include "output/streams.h"
#include "words.h"

namespace nearstone::cli {
namespace {

// A line that wraps would leave the pointer under the wrong row.
constexpr std::size_t columns_shown = 70;
constexpr std::size_t columns_before_spot = 50;

// Each as it is printed.
std::vector<std::string> characters_of(std::string_view text) {
  std::vector<std::string> characters;
  for (std::size_t next = 0; next < text.size();) {
    const std::size_t start = next;
    U8_FWD_1(text, next, text.size());
    characters.push_back(formats::printable(text.substr(start, next - start)));
  }
  return characters;
}

std::optional<std::size_t> spot_in(std::string_view message, std::size_t characters) {
  if (message.starts_with("at the end of the filter")) return characters;
  if (!take_any(message, {"in the filter at character "})) return {};
  const std::size_t from_one = parse_unsigned(take_digits(message)).value_or(0);
  if (from_one == 0 || from_one > characters) return {};
  return from_one - 1;
}

}  // namespace

void point_at_mistake(std::string_view filter, std::string_view message) {
  const std::vector<std::string> characters = characters_of(filter);
  const std::optional<std::size_t> spot = spot_in(message, characters.size());
  if (!spot) return;
  std::string line;
  std::size_t width = 0;
  // Accents take no column, but count here, so that any number of them is cut short too.
  const auto take_room = [&](std::size_t character, std::size_t columns) {
    const auto needed = std::max<std::size_t>(1, formats::display_width(characters[character]));
    if (width + needed > columns) return false;
    width += needed;
    return true;
  };
  std::size_t first = *spot;
  while (first > 0 && take_room(first - 1, columns_before_spot))
    line.insert(0, characters[--first]);
  const std::string lead = first > 0 ? "  ..." : "  ";
  const std::size_t indent = formats::display_width(lead + line);
  std::size_t end = *spot;
  while (end < characters.size() && take_room(end, columns_shown)) line += characters[end++];
  write_message(lead + line + (end < characters.size() ? "..." : ""));
  write_message(std::string(indent, ' ') + '^');
}

}  // namespace nearstone::cli
