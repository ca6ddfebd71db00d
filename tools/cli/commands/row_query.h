// A query that was typed as a row of the table that the index was built from.
#pragma once

#include "input/typed_query.h"
#include "request.h"

namespace nearstone::cli {

// Takes the value out of --row, such as "year=1999,budget=5e6", and says which cells it left.
TypedQuery query_of_row(const Request& request, const Info& info);

}  // namespace nearstone::cli
