// Turns a file in the encoding that the user named into UTF-8.
#include "input/decoder.h"

#include <fmt/core.h>

#include "words.h"

namespace nearstone::cli {

Decoder::Decoder(ByteSource& source, std::string encoding)
    : source_(source), encoding_(std::move(encoding)) {
  ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status_);
  if (U_FAILURE(status_) != 0) {
    throw Error(
        Errc::invalid_argument,
        fmt::format("--encoding: {} is unknown; try utf-16 or windows-1252", in_quotes(encoding_)));
  }
}

std::size_t Decoder::read(std::span<char> text, const Place& place) {
  char* written = text.data();
  while (written == text.data() && !finished_) {
    if (has_failed()) {
      place.fail(fmt::format("this is not {} text; correct --encoding", encoding_));
    }
    if (next_ == end_) {
      next_ = piece_.data();
      end_ = next_ + source_.read(piece_.data(), piece_.size());
    }
    const bool at_end = next_ == end_;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &written, text.data() + text.size(), &next_,
                   end_, pivot_.begin(), &pivot_next_, &pivot_end_, pivot_.end(), /*reset=*/0,
                   /*flush=*/static_cast<UBool>(at_end), &status_);
    finished_ = at_end && U_SUCCESS(status_) != 0;
    if (status_ == U_BUFFER_OVERFLOW_ERROR) status_ = U_ZERO_ERROR;
  }
  return written - text.data();
}

}  // namespace nearstone::cli
