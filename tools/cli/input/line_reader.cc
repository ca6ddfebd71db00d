// The lines of a text file, as UTF-8.
#include "input/line_reader.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <cstring>

#include "input/decoder.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::size_t sample_bytes = 1 << 20;
constexpr std::string_view byte_order_mark = "\uFEFF";

}  // namespace

LineReader::LineReader(ByteSource& source, const std::optional<std::string>& encoding)
    : source_(source), decoder_(encoding ? std::make_unique<Decoder>(source, *encoding) : nullptr) {
  // Only the part in use is resident, and growing never needs a second copy.
  text_.reserve(sample_bytes + max_line_bytes + piece_bytes + line_padding);
}

LineReader::~LineReader() = default;

std::optional<std::string_view> LineReader::next() {
  if (sampling_ && start_ >= sample_bytes) return {};
  std::size_t length = 0;
  bool has_end = false;
  do {
    const std::string_view rest(text_.data() + start_, end_ - start_);
    length = std::min(rest.find('\n', length), rest.size());
    has_end = length < rest.size();
    if (length > max_line_bytes) {
      ++line_;
      place().fail(
          fmt::format("the line is longer than {} MiB, the limit; each item needs a "
                      "line of its own",
                      max_line_bytes >> 20));
    }
  } while (!has_end && fill());
  if (!has_end && length == 0) return {};

  std::string_view line(text_.data() + start_, length);
  start_ += has_end ? length + 1 : length;
  ++line_;
  if (!simdjson::validate_utf8(line)) {
    place().fail(
        "this is not UTF-8 text; name its encoding, such as --encoding windows-1252 or --encoding "
        "utf-16");
  }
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
