// Declares the options that say how files are read.
#include "input/declare_options.h"

#include "command.h"
#include "input/formats.h"
#include "option_values.h"
#include "words.h"

namespace nearstone::cli {
namespace {

char to_delimiter(std::string_view text) {
  if (text == "\\t" || folded(text) == "tab") return '\t';
  if (text.size() != 1 || text.find_first_of("\"\r\n") == 0) {
    refuse_option(text, "one ASCII character other than a quote, or 'tab'");
  }
  return text.front();
}

char to_decimal_mark(std::string_view text) {
  if (text != "." && text != ",") refuse_option(text, "'.' or ','");
  return text.front();
}

FirstRow to_first_row(std::string_view text) {
  if (folded(text) == "names") return FirstRow::names;
  if (folded(text) == "data") return FirstRow::data;
  refuse_option(text, "names or data");
}

void add_id_options(Command& command, InputOptions& input) {
  command.option("--id-column", "NAME", input.id_column, to_text,
                 "The column of ids (default: id)");
  command.option("--id-type", "TYPE", input.id_type, parse<IdType>, "uint64 or string");
}

void add_encoding(Command& command, InputOptions& input) {
  command.option("--encoding", "NAME", input.encoding, to_text,
                 "Such as windows-1252 or utf-16 (default: utf-8)");
}

}  // namespace

void add_input_options(Command& command, InputOptions& input) {
  command.heading("Reading files");
  command.option("--input-format", "NAME", input.format, to_text, input_format_names());
  command.option("--ids", "FILE", input.ids_file, to_text, "An id for each row, one a line");
  add_id_options(command, input);
  auto* columns = command.option("--columns", "A,B,C..F", input.columns, to_names,
                                 "The columns that make up the vector");
  auto* texts = command.option("--text-column", "NAME", input.text_column, to_text,
                               "The column of texts (default: text)");
  texts->excludes(columns);
  command
      .option("--set-column", "NAME", input.set_column, to_text,
              "The column of sets or weights (default: set, weights)")
      ->excludes(columns, texts);
  command.option("--set-separator", "CHAR", input.set_separator, to_delimiter,
                 "What separates tokens, if sets are not JSON arrays");
  const auto add_axis = [&](const std::string& axis, std::size_t position) {
    const auto take = [&input, position](std::string_view name) {
      input.columns.resize(2);
      input.columns[position] = name;
      input.axes_stated = true;
    };
    return command.add("--" + axis, "NAME", take, "Under haversine, the column of the " + axis)
        ->excludes(columns);
  };
  auto* latitude = add_axis("latitude", 0);
  latitude->needs(add_axis("longitude", 1)->needs(latitude));
  command.option("--header", "A,B,C", input.header, to_names, "Names for a table that has none");
  command.option("--first-row", "WHAT", input.first_row, to_first_row, "names or data");
  command.option("--skip-lines", "N", input.skip_lines, to_whole,
                 "Lines to pass over above a table");
  command.option("--delimiter", "CHAR", input.delimiter, to_delimiter,
                 "What separates cells, or 'tab'");
  command.flag("--no-quotes", input.no_quotes, "Quotes in a table are part of its cells");
  command.option("--decimal-mark", "CHAR", input.decimal_mark, to_decimal_mark, "'.' or ','");
  add_encoding(command, input);
  command.option("--include", "*.A,*.B", input.include, to_names,
                 "Read only these files of a folder");
}

void add_id_file_options(Command& command, InputOptions& input) {
  command.heading("Reading ids");
  command.option("--input-format", "NAME", input.format, to_text, "text, jsonl, csv or tsv");
  add_id_options(command, input);
  add_encoding(command, input);
}

}  // namespace nearstone::cli
