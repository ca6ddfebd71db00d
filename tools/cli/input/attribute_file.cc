// Reads the attributes that accompany, row by row, files that hold only values.
#include "input/attribute_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "input/formats.h"
#include "input/record_reader.h"
#include "words.h"

namespace nearstone::cli {
namespace {

bool is_table(const InputOptions& options, const std::string& path) {
  const InputFormat* format = options.attributes_format
                                  ? find_format(folded(*options.attributes_format))
                                  : format_of_path(path);
  if (format == nullptr || format->syntax != Syntax::records) {
    throw Error(Errc::invalid_argument,
                fmt::format("--attributes-file: {} is not known to be a table or JSON Lines; pass "
                            "--attributes-format csv, tsv or jsonl",
                            in_quotes(path)));
  }
  return format->open == open_table;
}

}  // namespace

AttributeFile::AttributeFile(Schema& schema)
    : is_table_(is_table(schema.options, schema.options.attributes_file.value_or(""))),
      source_(schema.options.attributes_file.value_or("")),
      rows_{.file = source_.name()} {
  const auto read = is_table_ ? read_table : read_json_lines;
  reader_ = open_records(read(source_, schema, Purpose::attributes), schema);
  rows_.most_bytes = batch_bytes / 2;
}

std::size_t AttributeFile::rows_ready() {
  if (next_ == rows_.rows()) {
    rows_.clear();
    reader_->read(rows_);
    rows_.attributes.resize(rows_.rows());
    next_ = 0;
  }
  return std::max<std::size_t>(1, rows_.rows() - next_);
}

void AttributeFile::attach(Batch& batch) {
  if (next_ == rows_.rows()) {
    batch.place(0).fail(fmt::format("there are no attributes for this row: {} has only {}{}",
                                    source_.name(), counted(attached_, "row"),
                                    is_table_ ? "; if it has no header, pass --header" : ""));
  }
  const bool has_ids = !batch.ids.empty();
  for (std::size_t row = 0; row < batch.rows(); ++row, ++next_) {
    batch.attributes.push_back(std::move(rows_.attributes[next_]));
    if (rows_.ids.empty()) continue;
    const Id& id = rows_.ids[next_];
    if (!has_ids) {
      batch.ids.push_back(id);
    } else if (id != batch.ids[row]) {
      rows_.place(next_).fail(fmt::format(
          "the id is {}, but that of the same row of the values is {}; give the rows in the same "
          "order, or add the attributes afterwards with nearstone update",
          in_quotes(id.to_string()), in_quotes(batch.ids[row].to_string())));
    }
  }
  attached_ += batch.rows();
}

// Spreadsheets leave empty rows below a table.
void AttributeFile::finish() {
  for (rows_ready(); next_ < rows_.rows(); ++next_, rows_ready()) {
    if (rows_.ids.empty() && rows_.attributes[next_] == Attributes()) continue;
    rows_.place(next_).fail(fmt::format("there are more rows of attributes than the {} of values{}",
                                        counted(attached_, "row"),
                                        rows_.ids.empty() ? "; empty rows count too" : ""));
  }
}

}  // namespace nearstone::cli
