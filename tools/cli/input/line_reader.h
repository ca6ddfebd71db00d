// The lines of a text file, as UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/byte_source.h"
#include "input/reading_room.h"

namespace nearstone::cli {

class Decoder;

// For ids and hex strings. Parsing a line of JSON can take five times its size again.
inline constexpr std::size_t max_short_line_bytes = std::size_t{2} << 20;
// How much of a file tells its layout and types.
inline constexpr std::size_t look_ahead_bytes = std::size_t{1} << 20;
// This many bytes past the end of a line may be read, as the JSON parser does.
inline constexpr std::size_t line_padding = 64;

inline constexpr std::string_view byte_order_mark = "\uFEFF";

// Each fails with the likely cause, and then `more_remedies`.
void require_utf8(std::string_view text, const Place& place, std::string_view more_remedies = "");
// For files that have no syntax to show that they are not text.
void refuse_binary(std::string_view text, const Place& place, std::string_view more_remedies = "");

// Lets lines be as long as documents are.
struct LongLines {
  ReadingRoom& room;
  std::size_t copies;  // How many times a line is held in memory.
  std::size_t most_bytes;
  ReadingRoom::Use use = ReadingRoom::Use::text;
};

// A reader starts out sampling: it ends after about a mebibyte, and can go over that again.
class LineReader {
 public:
  // Without an encoding, the file must be UTF-8.
  LineReader(ByteSource& source, const std::optional<std::string>& encoding,
             std::optional<LongLines> long_lines = {});
  // For texts that another reader has looked ahead at.
  explicit LineReader(std::string_view file);
  void start_over(std::string_view text);

  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // The next line without its end (LF, CRLF or CR), valid until the next call.
  std::optional<std::string_view> next();
  // The same, passing over blank lines, and trimmed.
  std::optional<std::string_view> next_filled();
  // Of the line last returned.
  [[nodiscard]] std::uint64_t line() const { return line_; }
  [[nodiscard]] Place place() const { return {.file = file_, .line = line_}; }

  // The most bytes that a line, or a row of several, may have.
  [[nodiscard]] std::size_t longest() const;
  // Fails at `place` if a row is longer than that, and else counts it against the room.
  void admit(std::size_t bytes, const Place& place);
  // Also applies to the line last returned.
  void limit_lines(std::size_t most_bytes);

  // The bytes of decoded text before the next line.
  [[nodiscard]] std::uint64_t offset() const { return dropped_ + start_; }
  // The whole lines within the next look_ahead_bytes, unchecked, and valid until next(). The line
  // last returned stays valid.
  std::string_view look_ahead();
  // Reads what follows those, and touches neither them nor their padding. Past lines must have
  // been dropped.
  void prefetch() { fill_ahead(2 * look_ahead_bytes); }
  // Passes over some of those.
  void skip(std::size_t bytes, std::uint64_t lines);
  // The line last returned is then no longer valid.
  void drop_past_lines();

  [[nodiscard]] bool sampling() const { return sampling_; }
  // Both go back to the first line, and only work while sampling.
  void restart_sample();
  void end_sample();

 private:
  std::size_t measure_line(std::size_t length);
  void check_utf8(std::string_view line);
  [[nodiscard]] std::string_view whole_lines(std::size_t most_bytes) const;
  void fill_ahead(std::size_t bytes);
  bool fill();
  std::size_t unify_line_ends(char* text, std::size_t size);

  std::string_view file_;
  ByteSource* source_ = nullptr;
  std::unique_ptr<Decoder> decoder_;
  std::optional<LongLines> long_lines_;
  std::size_t admitted_ = 0;  // The longest row so far.
  std::size_t length_ = 0;    // Of the line last returned.
  std::vector<char> buffer_;
  const char* text_ = nullptr;  // That, or the other reader's.
  std::uint64_t dropped_ = 0;
  std::uint64_t checked_until_ = 0;  // An offset. What lies before it is UTF-8.
  std::uint64_t invalid_until_ = 0;  // Something before it is not.
  std::size_t start_ = 0;            // Of the next line.
  std::size_t end_ = 0;              // Of the decoded text.
  std::uint64_t line_ = 0;
  std::exception_ptr failure_;  // Met in looking ahead, and due after the lines before it.
  bool is_drained_ = false;
  bool after_return_ = false;
  bool sampling_ = true;
};

}  // namespace nearstone::cli
