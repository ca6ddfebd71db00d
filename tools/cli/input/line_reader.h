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

namespace nearstone::cli {

class Decoder;

// Five times the longest vector. Parsing a line of JSON can take five times its size again.
inline constexpr std::size_t max_line_bytes = std::size_t{2} << 20;
// This many bytes past the end of a line may be read, as the JSON parser does.
inline constexpr std::size_t line_padding = 64;

// A reader starts out sampling: it ends after about a mebibyte, and can go over that again.
class LineReader {
 public:
  // Without an encoding, the file must be UTF-8.
  LineReader(ByteSource& source, const std::optional<std::string>& encoding);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // The next line without its end (LF, CRLF or CR), valid until the next call.
  std::optional<std::string_view> next();
  // The same, passing over blank lines, and trimmed.
  std::optional<std::string_view> next_filled();
  // Of the line last returned.
  [[nodiscard]] Place place() const { return {.file = source_.name(), .line = line_}; }

  [[nodiscard]] bool sampling() const { return sampling_; }
  // Both go back to the first line, and only work while sampling.
  void restart_sample();
  void end_sample();

 private:
  bool fill();
  std::size_t unify_line_ends(char* text, std::size_t size);

  ByteSource& source_;
  std::unique_ptr<Decoder> decoder_;
  std::vector<char> text_;
  std::size_t start_ = 0;  // Of the next line.
  std::size_t end_ = 0;    // Of the decoded text.
  std::uint64_t line_ = 0;
  bool after_return_ = false;
  bool sampling_ = true;
};

}  // namespace nearstone::cli
