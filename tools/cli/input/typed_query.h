// A query that was typed on the command line.
#pragma once

#include <string>

#include "input/batch.h"
#include "nearstone/index.h"

namespace nearstone::cli {

struct TypedQuery {
  ValueType type;  // float64 for --vector, or that of --text, --set or --weights.
  std::string text;
};

std::string option_of(const TypedQuery& query);

// A batch of one row. How it is read depends on the index, which may hold bits or weights.
// What cannot be read, or is not of the index's sort, is a wrong call.
Batch read_typed_query(const TypedQuery& query, const Info& info);

}  // namespace nearstone::cli
