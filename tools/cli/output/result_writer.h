// Writes rows of results to standard output.
#pragma once

#include "formats/row_writer.h"
#include "output/streams.h"

namespace nearstone::cli {

using formats::Fields;
using formats::RowFormat;

class ResultWriter : public formats::RowWriter {
 public:
  ResultWriter(RowFormat format, const Fields& fields) : RowWriter(format, fields, write_output) {}
};

}  // namespace nearstone::cli
