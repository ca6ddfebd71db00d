// Numbers as spreadsheets show and save them, such as 1,200.5 or 1.200,5.
#include "input/formatted_number.h"

#include "words.h"

namespace nearstone::cli {

std::string unformatted(std::string_view text, NumberStyle style) {
  std::string plain(take_any(text, {"-", "−"}) ? "-" : "");
  const std::string_view first = take_digits(text);
  plain += first;
  if (first.empty() || first.size() > 3 || first.starts_with('0')) return plain.append(text);

  // Without decimals after them, the groups could be decimals themselves, or a list.
  const bool has_decimals = text.find(style.decimal_mark) != std::string_view::npos;
  const char mark = other_mark(style.decimal_mark);
  for (std::string_view rest = text;
       take_any(rest, {"\u00A0", "\u202F", "'", "’"}) ||
       ((has_decimals || style.is_stated) && take_any(rest, {{&mark, 1}}));
       text = rest) {
    const std::string_view group = take_digits(rest);
    if (group.size() != 3) break;
    plain += group;
  }
  return plain.append(text);
}

}  // namespace nearstone::cli
