// Works out from a sample how a table is laid out: delimiter, header and columns.
#pragma once

#include <cstdint>
#include <vector>

#include "input/column.h"
#include "input/csv_rows.h"
#include "input/line_reader.h"
#include "input/schema.h"

namespace nearstone::cli {

struct TableLayout {
  Dialect dialect;
  std::uint64_t lines_above_data = 0;
  std::vector<Column> columns;  // None if the sample has no rows.
};

// `lines` must still be sampling.
TableLayout find_table_layout(LineReader& lines, Schema& schema);

// Whether the sampled lines split into cells more evenly than prose would.
bool resembles_table(LineReader& lines);

}  // namespace nearstone::cli
