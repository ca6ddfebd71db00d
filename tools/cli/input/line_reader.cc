// The lines of a text file, as UTF-8.
#include "input/line_reader.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "input/decoder.h"
#include "words.h"

namespace nearstone::cli {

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
    : file_(source.name()),
      source_(&source),
      decoder_(encoding ? std::make_unique<Decoder>(source, *encoding) : nullptr),
      long_lines_(std::move(long_lines)) {
  // Only the part in use is resident, and growing never needs a second copy.
  buffer_.reserve(2 * look_ahead_bytes + longest() + 2 * piece_bytes + 2 * line_padding);
  text_ = buffer_.data();
}

LineReader::LineReader(std::string_view file)
    : file_(file), admitted_(look_ahead_bytes), sampling_(false) {}

void LineReader::start_over(std::string_view text) {
  text_ = text.data();
  end_ = text.size();
  checked_until_ = invalid_until_ = 0;
  restart_sample();
}

LineReader::~LineReader() = default;

std::size_t LineReader::longest() const {
  if (!long_lines_) return max_short_line_bytes;
  return std::min(long_lines_->most_bytes,
                  long_lines_->room.available(long_lines_->use) / long_lines_->copies);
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
    long_lines_->room.claim(long_lines_->use, bytes * long_lines_->copies, place);
  }
  admitted_ = bytes;
}

void LineReader::limit_lines(std::size_t most_bytes) {
  if (long_lines_) long_lines_->most_bytes = most_bytes;
  admitted_ = 0;
  admit(length_, place());
}

// Measures the rest of the line without keeping it, so that the error can say what would do.
std::size_t LineReader::measure_line(std::size_t length) {
  sampling_ = false;
  for (bool has_end = false; !has_end && long_lines_ && length <= long_lines_->most_bytes;) {
    start_ = end_;
    drop_past_lines();
    if (!fill()) break;
    const std::size_t more = std::string_view(text_, end_).find('\n');
    has_end = more != std::string_view::npos;
    length += has_end ? more : end_;
  }
  return length;
}

std::optional<std::string_view> LineReader::next() {
  if (start_ >= look_ahead_bytes) {
    if (sampling_) return {};
    drop_past_lines();
  }
  std::size_t length = 0;
  bool has_end = false;
  do {
    const std::string_view rest(text_ + start_, end_ - start_);
    length = std::min(rest.find('\n', length), rest.size());
    has_end = length < rest.size();
    if (length > admitted_ && length > longest()) {
      admit(has_end ? length : measure_line(length), {.file = file_, .line = line_ + 1});
    }
    if (!has_end) drop_past_lines();
  } while (!has_end && fill());
  if (!has_end && length == 0) return {};

  std::string_view line(text_ + start_, length);
  start_ += has_end ? length + 1 : length;
  length_ = length;
  ++line_;
  if (length > admitted_) admit(length, place());
  if (offset() > checked_until_) check_utf8(line);
  // On any line, since files get joined with `cat`.
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return line;
}

// One call for many lines is far quicker than one for each.
void LineReader::check_utf8(std::string_view line) {
  require_utf8(line, place());
  const std::string_view rest = whole_lines(piece_bytes);
  const bool is_valid = offset() >= invalid_until_ && simdjson::validate_utf8(rest);
  if (!is_valid && offset() >= invalid_until_) invalid_until_ = offset() + rest.size();
  checked_until_ = offset() + (is_valid ? rest.size() : 0);
}

std::string_view LineReader::whole_lines(std::size_t most_bytes) const {
  const std::string_view rest(text_ + start_, std::min(end_ - start_, most_bytes));
  return rest.substr(0, rest.rfind('\n') + 1);
}

void LineReader::fill_ahead(std::size_t bytes) {
  try {
    while (end_ - start_ < bytes + line_padding && fill()) continue;
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
}

std::string_view LineReader::look_ahead() {
  fill_ahead(look_ahead_bytes);
  return whole_lines(look_ahead_bytes);
}

void LineReader::skip(std::size_t bytes, std::uint64_t lines) {
  start_ += bytes;
  line_ += lines;
}

void LineReader::drop_past_lines() {
  if (sampling_ || source_ == nullptr || start_ == 0) return;
  std::memmove(buffer_.data(), text_ + start_, end_ - start_);
  dropped_ += start_;
  end_ -= start_;
  start_ = 0;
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
  if (source_ == nullptr || is_drained_) return false;
  // The decoder fails again by itself, and then knows the line.
  if (failure_ && !(decoder_ && decoder_->has_failed())) std::rethrow_exception(failure_);
  const std::size_t before = end_;
  buffer_.resize(std::max(buffer_.size(), end_ + piece_bytes + line_padding));
  text_ = buffer_.data();
  char* piece = buffer_.data() + end_;
  const std::size_t count =
      decoder_ ? decoder_->read({piece, piece_bytes}, {.file = file_, .line = line_ + 1})
               : source_->read(piece, piece_bytes);
  end_ += unify_line_ends(piece, count);
  is_drained_ = count == 0;
  // The last line gets an end like any other.
  if (is_drained_ && end_ > start_ && buffer_[end_ - 1] != '\n') buffer_[end_++] = '\n';
  return end_ > before;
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
