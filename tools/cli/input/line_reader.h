// The lines of a text file, as UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/byte_source.h"
#include "input/reading_room.h"

namespace nearstone::cli {

class Decoder;

// Five times the longest vector. Parsing a line of JSON can take five times its size again.
inline constexpr std::size_t max_short_line_bytes = std::size_t{2} << 20;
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
};

// A reader starts out sampling: it ends after about a mebibyte, and can go over that again.
class LineReader {
 public:
  // Without an encoding, the file must be UTF-8.
  LineReader(ByteSource& source, const std::optional<std::string>& encoding,
             std::optional<LongLines> long_lines = {});
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // The next line without its end (LF, CRLF or CR), valid until the next call.
  std::optional<std::string_view> next();
  // The same, passing over blank lines, and trimmed.
  std::optional<std::string_view> next_filled();
  // Of the line last returned.
  [[nodiscard]] Place place() const { return {.file = source_.name(), .line = line_}; }

  // The most bytes that a line, or a row of several, may have.
  [[nodiscard]] std::size_t longest() const;
  // Fails at `place` if a row is longer than that, and else counts it against the room.
  void admit(std::size_t bytes, const Place& place);
  // Also applies to the line last returned.
  void forbid_long_lines();

  [[nodiscard]] bool sampling() const { return sampling_; }
  // Both go back to the first line, and only work while sampling.
  void restart_sample();
  void end_sample();

 private:
  std::size_t measure_line(std::size_t length);
  bool fill();
  std::size_t unify_line_ends(char* text, std::size_t size);

  ByteSource& source_;
  std::unique_ptr<Decoder> decoder_;
  std::optional<LongLines> long_lines_;
  std::size_t admitted_ = 0;  // The longest row so far.
  std::size_t length_ = 0;    // Of the line last returned.
  std::vector<char> text_;
  std::size_t start_ = 0;  // Of the next line.
  std::size_t end_ = 0;    // Of the decoded text.
  std::uint64_t line_ = 0;
  bool after_return_ = false;
  bool sampling_ = true;
};

}  // namespace nearstone::cli
