// Declares the options that say how files are read.
#include "input/declare_options.h"

#include <algorithm>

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

DateOrder to_date_order(std::string_view text) {
  const auto* name = std::ranges::find(date_order_names, folded(text));
  if (name == date_order_names.end()) refuse_option(text, "dmy, mdy or ymd");
  return static_cast<DateOrder>(name - date_order_names.begin());
}

std::vector<std::string> to_names_or_none(std::string_view text) {
  return text.empty() ? std::vector<std::string>() : to_names(text);
}

std::vector<std::pair<std::string, AttributeType>> to_types(std::string_view text) {
  std::vector<std::pair<std::string, AttributeType>> types;
  for (const std::string_view entry : to_names(text)) {
    const std::size_t colon = entry.rfind(':');
    if (colon == std::string_view::npos)
      refuse_option(entry, "a name and a type, as in zip:string");
    types.emplace_back(trimmed(entry.substr(0, colon)),
                       mapping::parse_attribute_type(entry.substr(colon + 1)));
  }
  return types;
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

void add_value_options(Command& command, InputOptions& input) {
  command.option("--ids", "FILE", input.ids_file, to_text, "An id for each row, one a line");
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
  command.option("--include", "*.A,*.B", input.include, to_names,
                 "Read only these files of a folder");
}

void add_table_options(Command& command, InputOptions& input) {
  command.heading("Reading files");
  command.option("--input-format", "NAME", input.format, to_text, input_format_names());
  add_id_options(command, input);
  command.option("--header", "A,B,C", input.header, to_names, "Names for a table that has none");
  command.option("--first-row", "WHAT", input.first_row, to_first_row, "names or data");
  command.option("--skip-lines", "N", input.skip_lines, to_whole,
                 "Lines to pass over above a table");
  command.option("--delimiter", "CHAR", input.delimiter, to_delimiter,
                 "What separates cells, or 'tab'");
  command.flag("--no-quotes", input.no_quotes, "Quotes in a table are part of its cells");
  command.option("--decimal-mark", "CHAR", input.decimal_mark, to_decimal_mark, "'.' or ','");
  add_encoding(command, input);
}

void add_attribute_options(Command& command, InputOptions& input) {
  command.heading("Reading attributes");
  command.option("--attributes", "A,B", input.attributes, to_names_or_none,
                 "Keep only these columns; '' keeps none (default: all)");
  command.option("--types", "A:TYPE,B:TYPE", input.types, to_types,
                 "integer, real, boolean, timestamp, string or list");
  command.option("--null", "A,B", input.nulls, to_names, "Cells that mean null, such as NA");
  command.option("--date-order", "ORDER", input.date_order, to_date_order,
                 "dmy, mdy or ymd, for dates such as 03/04/05");
  command.option("--list-separator", "CHAR", input.list_separator, to_delimiter,
                 "What separates the strings of a list without brackets");
}

}  // namespace

void add_query_input_options(Command& command, InputOptions& input) {
  add_table_options(command, input);
  add_value_options(command, input);
}

void add_input_options(Command& command, InputOptions& input) {
  add_query_input_options(command, input);
  add_attribute_options(command, input);
  auto* file = command.option("--attributes-file", "FILE", input.attributes_file, to_text,
                              "A table or JSON Lines with the attributes of each row");
  command
      .option("--attributes-format", "NAME", input.attributes_format, to_text,
              "csv, tsv or jsonl, if that file's name does not tell")
      ->needs(file);
}

void add_update_options(Command& command, InputOptions& input) {
  add_table_options(command, input);
  add_attribute_options(command, input);
}

void add_id_file_options(Command& command, InputOptions& input) {
  command.heading("Reading ids");
  command.option("--input-format", "NAME", input.format, to_text, "text, jsonl, csv or tsv");
  add_id_options(command, input);
  add_encoding(command, input);
}

}  // namespace nearstone::cli
