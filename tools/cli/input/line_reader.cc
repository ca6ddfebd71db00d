// The lines of a text file, as UTF-8.
#include "input/line_reader.h"

#include <fmt/core.h>
#include <unicode/ucnv.h>

#include <array>
#include <cstring>

#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::size_t piece_bytes = 128 << 10;
constexpr std::size_t sample_bytes = 1 << 20;
constexpr std::string_view byte_order_mark = "\uFEFF";

}  // namespace

class LineReader::Decoder {
 public:
  Decoder(ByteSource& source, const std::optional<std::string>& encoding) : source_(source) {
    read_piece();
    UErrorCode status = U_ZERO_ERROR;
    const char* marked =
        ucnv_detectUnicodeSignature(next_, static_cast<int>(end_ - next_), nullptr, &status);
    encoding_ = marked != nullptr ? marked : encoding.value_or("UTF-8");
    from_.adoptInstead(ucnv_open(encoding_.c_str(), &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
    if (U_FAILURE(status) != 0) {
      throw Error(Errc::invalid_argument,
                  fmt::format("--encoding: {} is unknown; try utf-8, utf-16 or windows-1252",
                              in_quotes(encoding_)));
    }
  }

  // Writes up to piece_bytes, and nothing only at the end. Bad bytes are reported once the text
  // before them has been taken, when `place` is their line.
  std::size_t decode(char* text, const Place& place) {
    char* written = text;
    while (written == text && !finished_) {
      if (U_FAILURE(status_) != 0) {
        place.fail(
            fmt::format("this is not {} text; name its encoding, as in "
                        "--encoding windows-1252, or save it as UTF-8",
                        encoding_));
      }
      if (next_ == end_ && !last_piece_) read_piece();
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &written, text + piece_bytes, &next_, end_,
                     pivot_.begin(), &pivot_next_, &pivot_end_, pivot_.end(), 0,
                     static_cast<UBool>(last_piece_), &status_);
      finished_ = last_piece_ && U_SUCCESS(status_) != 0;
      if (status_ == U_BUFFER_OVERFLOW_ERROR) status_ = U_ZERO_ERROR;
    }
    return written - text;
  }

 private:
  void read_piece() {
    const std::size_t count = source_.read(piece_.data(), piece_.size());
    last_piece_ = count < piece_.size();
    next_ = piece_.data();
    end_ = next_ + count;
  }

  ByteSource& source_;
  std::string encoding_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::vector<char> piece_ = std::vector<char>(piece_bytes);
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_next_ = pivot_.data();
  UChar* pivot_end_ = pivot_.data();
  UErrorCode status_ = U_ZERO_ERROR;
  bool last_piece_ = false;
  bool finished_ = false;
};

LineReader::LineReader(ByteSource& source, const std::optional<std::string>& encoding)
    : source_(source), decoder_(std::make_unique<Decoder>(source, encoding)) {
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
  const std::size_t count = decoder_->decode(piece, {.file = source_.name(), .line = line_ + 1});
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
