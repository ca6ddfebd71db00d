// The lines of a text file, as UTF-8.
#include "input/line_reader.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "input/decoder.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::size_t sample_bytes = 1 << 20;

}  // namespace

void require_utf8(std::string_view text, const Place& place, std::string_view more_remedies) {
  if (simdjson::validate_utf8(text)) return;
  place.fail(
      fmt::format("this is not UTF-8 text; name its encoding, such as --encoding windows-1252 or "
                  "--encoding utf-16{}",
                  more_remedies));
}

void refuse_binary(std::string_view text, const Place& place, std::string_view more_remedies) {
  if (text.find('\0') == std::string_view::npos) return;
  place.fail(
      fmt::format("this has a NUL byte, so it is binary data or UTF-16; for the second, pass "
                  "--encoding utf-16le{}",
                  more_remedies));
}

LineReader::LineReader(ByteSource& source, const std::optional<std::string>& encoding,
                       std::optional<LongLines> long_lines)
    : source_(source),
      decoder_(encoding ? std::make_unique<Decoder>(source, *encoding) : nullptr),
      long_lines_(std::move(long_lines)) {
  // Only the part in use is resident, and growing never needs a second copy.
  text_.reserve(sample_bytes + longest() + 2 * piece_bytes + line_padding);
}

LineReader::~LineReader() = default;

std::size_t LineReader::longest() const {
  if (!long_lines_) return max_short_line_bytes;
  return std::min(long_lines_->most_bytes,
                  long_lines_->room.available(ReadingRoom::Use::text) / long_lines_->copies);
}

void LineReader::admit(std::size_t bytes, const Place& place) {
  if (bytes <= admitted_) return;
  const std::size_t limit = long_lines_ ? long_lines_->most_bytes : max_short_line_bytes;
  if (bytes > limit) {
    place.fail(
        fmt::format("the line is longer than {} MiB, the limit; each item needs a line of its own",
                    limit >> 20));
  }
  if (long_lines_) {
    long_lines_->room.claim(ReadingRoom::Use::text, bytes * long_lines_->copies, place);
  }
  admitted_ = bytes;
}

void LineReader::forbid_long_lines() {
  long_lines_.reset();
  admitted_ = 0;
  admit(length_, place());
}

// Measures the rest of the line without keeping it, so that the error can say what would do.
std::size_t LineReader::measure_line(std::size_t length) {
  sampling_ = false;
  for (bool has_end = false; !has_end && long_lines_ && length <= long_lines_->most_bytes;) {
    start_ = end_;
    if (!fill()) break;
    const std::size_t more = std::string_view(text_.data(), end_).find('\n');
    has_end = more != std::string_view::npos;
    length += has_end ? more : end_;
  }
  return length;
}

std::optional<std::string_view> LineReader::next() {
  if (sampling_ && start_ >= sample_bytes) return {};
  std::size_t length = 0;
  bool has_end = false;
  do {
    const std::string_view rest(text_.data() + start_, end_ - start_);
    length = std::min(rest.find('\n', length), rest.size());
    has_end = length < rest.size();
    if (length > admitted_ && length > longest()) {
      admit(has_end ? length : measure_line(length), {.file = source_.name(), .line = line_ + 1});
    }
  } while (!has_end && fill());
  if (!has_end && length == 0) return {};

  std::string_view line(text_.data() + start_, length);
  start_ += has_end ? length + 1 : length;
  length_ = length;
  ++line_;
  admit(length, place());
  require_utf8(line, place());
  // On any line, since files get joined with `cat`.
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return line;
}

std::optional<std::string_view> LineReader::next_filled() {
  while (const auto line = next()) {
    if (const std::string_view text = trimmed(*line); !text.empty()) return text;
  }
  return {};
}

void LineReader::restart_sample() {
  start_ = 0;
  line_ = 0;
}

void LineReader::end_sample() {
  restart_sample();
  sampling_ = false;
}

bool LineReader::fill() {
  if (!sampling_ && start_ > 0) {
    std::memmove(text_.data(), text_.data() + start_, end_ - start_);
    end_ -= start_;
    start_ = 0;
  }
  text_.resize(std::max(text_.size(), end_ + piece_bytes + line_padding));
  char* piece = text_.data() + end_;
  const std::size_t count =
      decoder_ ? decoder_->read({piece, piece_bytes}, {.file = source_.name(), .line = line_ + 1})
               : source_.read(piece, piece_bytes);
  end_ += unify_line_ends(piece, count);
  return count > 0;
}

// Rewrites CRLF and CR as LF, and returns the new size.
std::size_t LineReader::unify_line_ends(char* text, std::size_t size) {
  std::string_view rest(text, size);
  char* written = text;
  while (!rest.empty()) {
    if (after_return_ && rest.front() == '\n') rest.remove_prefix(1);
    const std::size_t length = std::min(rest.find('\r'), rest.size());
    if (written != rest.data()) std::memmove(written, rest.data(), length);
    written += length;
    after_return_ = length < rest.size();
    if (after_return_) *written++ = '\n';
    rest.remove_prefix(after_return_ ? length + 1 : length);
  }
  return written - text;
}

}  // namespace nearstone::cli
