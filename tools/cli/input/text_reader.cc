// Reads a text file with an item on each line: a text, or for bits a hex string.
#include <fmt/core.h>

#include <algorithm>

#include "input/bits.h"
#include "input/column.h"
#include "input/line_reader.h"
#include "input/numbers.h"
#include "input/reader.h"
#include "input/table_layout.h"
#include "words.h"

namespace nearstone::cli {
namespace {

[[noreturn]] void ask_for_format(const Place& file, std::string_view what,
                                 std::string_view format) {
  file.fail(fmt::format("this looks like {}; pass --input-format {} to read it so, or "
                        "--input-format text to take each line as a text",
                        what, format),
            Errc::invalid_argument);
}

void refuse_other_formats(LineReader& lines, const Place& file) {
  constexpr std::size_t enough = 64;
  std::size_t filled = 0;
  std::size_t objects = 0;
  std::size_t numeric = 0;
  for (std::optional<std::string_view> line; filled < enough && (line = lines.next_filled());) {
    if (line->size() > max_short_line_bytes) return;
    if (line->starts_with("# ")) continue;
    ++filled;
    if (line->starts_with("{\"") && line->ends_with('}')) ++objects;
    if (line->find_first_not_of("0123456789+-.eE,;[] \t") == std::string_view::npos &&
        (is_number(*line) || resembles_list(*line))) {
      ++numeric;
    }
  }
  if (2 * objects > filled) ask_for_format(file, "JSON Lines", "jsonl");
  if (2 * numeric > filled || resembles_table(lines)) ask_for_format(file, "a table", "csv");
}

// Every line is an item, even an empty one, so that rows are numbered as lines are.
class TextReader : public Reader {
 public:
  TextReader(ByteSource& source, Schema& schema)
      : lines_(source, schema.options.encoding, LongLines{schema.room, 2, max_document_bytes}) {
    schema.require_type(ValueType::text, source.place());
    if (!schema.options.format) refuse_other_formats(lines_, source.place());
    lines_.end_sample();
  }

  void read(Batch& batch) override {
    batch.type = ValueType::text;
    batch.has_lines = true;
    while (!batch.is_full()) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line) return;
      const Place place = lines_.place();
      refuse_binary(*line, place);
      batch.add_document(*line, place);
      batch.positions.push_back(place.line.value_or(0));
    }
  }

 private:
  LineReader lines_;
};

class HexReader : public Reader {
 public:
  HexReader(ByteSource& source, Schema& schema)
      : schema_(schema), lines_(source, schema.options.encoding) {
    lines_.end_sample();
  }

  void read(Batch& batch) override {
    batch.type = ValueType::bits;
    batch.has_lines = true;
    batch.packed.clear();
    while (!batch.is_full()) {
      const std::optional<std::string_view> line = lines_.next_filled();
      if (!line) return;
      Place place = lines_.place();
      if (place.line != ++rows_) {
        place.line = rows_;
        place.fail("the line is empty, which would put the later ids out of step; remove it");
      }
      if (rows_ == 1 && !is_one_word(*line)) {
        place.fail(fmt::format("{} is not a hex string; for a table, pass --input-format csv",
                               in_quotes(*line)));
      }
      schema_.require_length(read_hex(*line, schema_.dimensions, batch.packed, place), place);
      batch.positions.push_back(rows_);
    }
  }

 private:
  Schema& schema_;
  LineReader lines_;
  std::uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_lines(ByteSource& source, Schema& schema) {
  if (schema.type == ValueType::bits) return std::make_unique<HexReader>(source, schema);
  if (schema.type && schema.type != ValueType::text) {
    source.place().fail(fmt::format("its lines would be read as text, but the index takes {}; pass "
                                    "--input-format csv or --input-format jsonl",
                                    sort_of(*schema.type)),
                        Errc::invalid_argument);
  }
  return std::make_unique<TextReader>(source, schema);
}

}  // namespace nearstone::cli
