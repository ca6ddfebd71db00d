// Reads a file of ids: one on each line, or the field `id` of JSON Lines or of a table.
#include "input/id_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "input/column.h"
#include "input/formats.h"
#include "mapping/name_finder.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::string_view delimiters = ",;\t";
constexpr std::string_view for_lines = "--input-format text to take each line as an id";

enum class Form : std::uint8_t { unknown, lines, json, table };

Form form_of(const InputFormat* format) {
  if (format == nullptr || format->syntax == Syntax::binary) return Form::unknown;
  if (format->syntax == Syntax::lines) return Form::lines;
  return format->open == open_table ? Form::table : Form::json;
}

// The extension .txt says nothing, since any output is sent to such a file.
Form stated_form(const std::string& path, const InputOptions& options) {
  if (!options.format) {
    const Form form = form_of(format_of_path(path));
    return form == Form::lines ? Form::unknown : form;
  }
  const Form form = form_of(find_format(folded(*options.format)));
  if (form == Form::unknown) {
    throw Error(Errc::invalid_argument,
                "--input-format: ids are read from text, jsonl, csv or tsv");
  }
  return form;
}

// A brace alone is not enough: Windows writes GUIDs in braces.
bool resembles_object(std::string_view line) {
  return line.starts_with('{') && trimmed(line.substr(1)).starts_with('"');
}

// JSON in any shape, which is to be refused and not taken for ids that are absent. [CLS] is an id.
bool resembles_json(std::string_view line) {
  if (line == "{" || line == "[" || resembles_object(line)) return true;
  return line.starts_with('[') && trimmed(line.substr(1)).find_first_of("{\"") == 0;
}

}  // namespace

IdFile::IdFile(const std::string& path, Schema& schema, Use use)
    : schema_(schema), source_(path), lines_(source_, schema.options.encoding) {
  const InputOptions& options = schema.options;
  const Form form = use == Use::alone ? stated_form(path, options) : Form::unknown;
  std::optional<std::string_view> line = lines_.next_filled();
  is_json_ = form == Form::json || (form != Form::lines && line && resembles_object(*line));
  Column sample;
  for (; line && !is_json_; line = lines_.next_filled()) {
    sample.see(*line);
    is_json_ = use == Use::alone && form == Form::unknown && resembles_json(*line);
  }
  written_as_ = sample.id_type();

  std::optional<Table> table;
  if (use == Use::alone) {
    if (schema.mapping && schema.mapping->id) names_.insert(names_.begin(), *schema.mapping->id);
    if (options.id_column) names_ = {*options.id_column};
    if (!is_json_ && form != Form::lines) {
      const bool is_stated = form == Form::table || options.id_column;
      table = find_header(is_stated);
      if (!table && is_stated) table = one_bare_column();
      if (!table) refuse_aligned_table();
    }
  }
  lines_.end_sample();
  if (!table) return;
  table_ = *table;
  rows_.emplace(lines_, table_.dialect, table_.lines_above_data);
}

std::optional<Id> IdFile::next() {
  if (rows_) return next_cell(*rows_);
  const auto line = lines_.next_filled();
  if (!line) return {};
  if (is_json_) return id_of_object(*line);
  refuse_binary(*line, place());
  return schema_.to_id(*line, written_as_, place());
}

std::optional<std::size_t> IdFile::find_id(std::span<const std::string_view> names) const {
  // The usual case, which is spared the folding of every line's names.
  for (const std::string& name : names_) {
    const auto same = std::ranges::find(names, name);
    if (same != names.end()) return same - names.begin();
  }
  const mapping::NameFinder finder(names);
  for (const std::string& name : names_) {
    if (const auto position = finder.find(name, place())) return position;
  }
  return {};
}

// Any line could be a string id, so only a file that is said to be a table may have titles, or a
// header of one word above strings.
std::optional<IdFile::Table> IdFile::find_header(bool is_stated) {
  constexpr int most_titles = 4;
  const bool may_be_one_word = is_stated || schema_.id_type == IdType::uint64;
  std::optional<Table> best;
  for (const char delimiter : delimiters) {
    lines_.restart_sample();
    CsvRows rows(lines_, {delimiter}, 0);
    for (int row = 0; row <= (is_stated ? most_titles : 0) && rows.next(); ++row) {
      const auto column = find_id(rows.cells());
      if (!column || (rows.filled() == 1 && (row > 0 || !may_be_one_word))) continue;
      if (!best || rows.cells().size() > best->width) {
        best = {{delimiter}, lines_.line(), *column, rows.cells().size()};
      }
      break;
    }
  }
  return best;
}

IdFile::Table IdFile::one_bare_column() {
  for (const char delimiter : delimiters) {
    lines_.restart_sample();
    CsvRows rows(lines_, {delimiter}, 0);
    if (!rows.next() || (rows.filled() == 1 && !schema_.options.id_column)) continue;
    rows.place().fail(
        fmt::format("no column is named {}; pass --id-column with the name of the one that holds "
                    "the ids, or {}",
                    in_quotes(names_.back()), for_lines));
  }
  return {};
}

// What --format table prints cannot be split again, and none of its lines is an id.
void IdFile::refuse_aligned_table() {
  lines_.restart_sample();
  const std::string_view line = lines_.next_filled().value_or("");
  if (!line.starts_with("id  ") && line.find("  id  ") == std::string_view::npos) return;
  place().fail(fmt::format(
      "this is a table for a terminal; print it with --format jsonl, or pass {}", for_lines));
}

std::optional<Id> IdFile::next_cell(CsvRows& rows) {
  if (!rows.next()) return {};
  if (rows.filled() > table_.width || rows.cells().size() <= table_.column) {
    place().fail(fmt::format("the row has {}, but the table has {}", counted(rows.filled(), "cell"),
                             counted(table_.width, "column")));
  }
  const std::string_view cell = rows.cells()[table_.column];
  if (cell.empty()) place().fail("the id is empty");
  refuse_binary(cell, place());
  return schema_.to_id(cell, IdType::string, place());
}

Id IdFile::id_of_object(std::string_view line) {
  const std::span<const JsonField> fields = parser_.parse(line, place());
  std::vector<std::string_view> names;
  names.reserve(fields.size());
  for (const JsonField& field : fields) names.push_back(field.name);
  const auto position = find_id(names);
  if (!position) place().fail(fmt::format("the field {} is missing", in_quotes(names_.back())));
  const JsonField& field = fields[*position];
  return schema_.to_id(field.text, id_type_of(field, place()), place());
}

}  // namespace nearstone::cli
