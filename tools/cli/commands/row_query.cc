// A query that was typed as a row of the table that the index was built from.
#include "commands/row_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/common.h"
#include "formats/item_json.h"
#include "input/bits.h"
#include "input/numbers.h"
#include "mapping/name_finder.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr Place option{"--row"};

struct Row {
  std::vector<std::string_view> names;
  std::vector<std::string_view> cells;
};

// A cell ends at the last comma before the next '=', so it may contain commas itself.
Row split_row(std::string_view text) {
  Row row;
  while (row.names.empty() || !text.empty()) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) {
      option.fail("expected cells such as year=1999,budget=5e6, but got " + in_quotes(text));
    }
    const std::size_t next_equals = text.find('=', text.find(',', equals));
    const std::size_t end =
        next_equals == std::string_view::npos ? text.size() : text.rfind(',', next_equals);
    row.names.push_back(trimmed(text.substr(0, equals)));
    row.cells.push_back(text.substr(equals + 1, end - equals - 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return row;
}

// Such a cell as "1,5" or "" would otherwise shift the values after it.
void require_one_value(std::string_view cell, std::string_view column, ValueType type) {
  if (type == ValueType::bits && parse_truth(trimmed(cell))) return;
  if (std::isfinite(parse_number(trimmed(cell)).value_or(NAN))) return;
  Place{.file = option.file, .column = column}.fail(in_quotes(cell) +
                                                    " is not a number such as 0.5");
}

TypedQuery take_value(const Request& request, const Row& row, const Info& info) {
  const std::vector<std::string> columns = decode_mapping(info.mapping).value_or(Mapping{}).values;
  if (columns.empty()) {
    option.fail(fmt::format("the index was not built from named columns; give the query with --{}",
                            formats::field_of(info.type)));
  }
  const mapping::NameFinder finder(row.names);
  std::vector<std::string> unused(row.names.begin(), row.names.end());
  std::vector<std::string_view> cells;
  for (const std::string& column : columns) {
    const std::optional<std::size_t> position = finder.find(column, option);
    if (!position) {
      option.fail(fmt::format("{} is missing; the index was built from {}", in_quotes(column),
                              listed(columns)));
    }
    cells.push_back(row.cells[*position]);
    if (columns.size() > 1) require_one_value(cells.back(), column, info.type);
    std::erase(unused, row.names[*position]);
  }
  if (!unused.empty()) {
    tell(request,
         fmt::format("Not compared: {}; to search by an attribute, pass --where", listed(unused)));
  }
  return {is_document(info.type) ? info.type : ValueType::float64,
          fmt::to_string(fmt::join(cells, ","))};
}

}  // namespace

TypedQuery query_of_row(const Request& request, const Info& info) {
  try {
    return take_value(request, split_row(*request.row), info);
  } catch (const Error& error) {
    throw Error(Errc::invalid_argument, error.what());
  }
}

}  // namespace nearstone::cli
