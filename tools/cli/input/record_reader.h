// Turns records of text cells, from a table or from JSON Lines, into batches.
#pragma once

#include <exception>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "input/attribute_columns.h"
#include "input/column.h"
#include "input/formatted_number.h"
#include "input/line_reader.h"
#include "input/reader.h"
#include "input/token_parser.h"

namespace nearstone::cli {

// Takes the longest vector, and the largest attributes even if every byte is escaped.
inline constexpr std::size_t max_record_bytes = std::size_t{32} << 20;

// What the first records settle about a file.
struct RecordPlan {
  explicit RecordPlan(Schema& schema) : attributes(schema) {}

  std::vector<Column> columns;
  Roles roles;
  std::optional<ValueType> type;  // Of the batches. The first record tells hex from lists.
  NumberStyle number_style;
  bool decimal_mark_is_shown = false;  // By the vectors, or by an option.
  AttributeColumns attributes;
};

// The reader of a file has helpers, which read parts of it that lie in memory. Those that run at
// the same time change neither the plan nor the schema; where a row would, they throw.
class RecordReader {
 public:
  struct LeftToLeader : std::exception {};

  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  virtual ~RecordReader() = default;

  // Adds a row. False at the end.
  bool read_row(Batch& batch);

  [[nodiscard]] LineReader& lines() { return lines_; }
  [[nodiscard]] bool has_read_vectors() const { return plan_->type && !is_document(*plan_->type); }
  [[nodiscard]] virtual std::unique_ptr<RecordReader> make_helper() const = 0;
  // For a helper. The text is whole lines, and `line_padding` bytes after it are readable.
  virtual void start_over(std::string_view text) { lines_.start_over(text); }
  // Whether the text seems to end within a record. A wrong answer only costs time.
  [[nodiscard]] virtual bool is_cut_off(std::string_view /*text*/) const { return false; }
  // Whether the rows that a helper read can stand as the next ones. If so, they then count as read.
  virtual bool adopt(const Batch& /*rows*/) { return true; }

 protected:
  struct Record {
    Place place;
    std::span<const std::string_view> cells{};  // One for each of the plan's columns.
    std::vector<AttributeCell> attributes{};
    IdType id_written_as = IdType::uint64;
    std::optional<bool> value_is_string{};  // Of the first value. Only JSON tells.
  };

  struct HelperOf {
    const RecordReader& leader;
  };

  // `copies` is how many times the format holds a line in memory.
  RecordReader(ByteSource& source, Schema& schema, Purpose purpose, std::size_t copies);
  explicit RecordReader(HelperOf of);

  // Fills record_. False at the end. The first call that finds a record assigns the roles.
  virtual bool next_record() = 0;
  // Lets a format refuse a record once its numbers are known.
  virtual void inspect(std::span<const double> /*values*/) {}

  void assign_roles(RecordKind kind, const Place& file);
  std::size_t add_attribute(std::string_view field, mapping::AttributeRole role,
                            const Place& place);
  // To be called before anything shared is changed.
  void require_lead() const {
    if (!may_lead_) throw LeftToLeader();
  }
  [[nodiscard]] Place place_of(std::size_t column) const;

  Schema& schema_;
  Purpose purpose_;
  LineReader lines_;
  std::shared_ptr<RecordPlan> plan_;
  Record record_{lines_.place()};

 private:
  void settle_type();
  void settle_attributes();
  std::string_view document_of(const Place& place);
  void append_vector(Batch& batch);
  void append_attributes(Batch& batch);

  bool may_lead_ = true;
  std::optional<TokenParser> tokens_;
  StringListParser lists_;
  Attributes attributes_;
};

// Reads with as many threads as the schema allows. The rows and errors are those of one thread.
std::unique_ptr<Reader> open_records(std::unique_ptr<RecordReader> leader, Schema& schema);

std::unique_ptr<RecordReader> read_table(ByteSource& source, Schema& schema, Purpose purpose);
std::unique_ptr<RecordReader> read_json_lines(ByteSource& source, Schema& schema, Purpose purpose);

}  // namespace nearstone::cli
