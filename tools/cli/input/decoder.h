// Turns a file in the encoding that the user named into UTF-8.
#pragma once

#include <unicode/ucnv.h>

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "input/byte_source.h"

namespace nearstone::cli {

class Decoder {
 public:
  Decoder(ByteSource& source, std::string encoding);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // Returns the bytes written, which are none only at the end. Bad bytes are reported once the
  // text before them has been taken, when `place` is their line.
  std::size_t read(std::span<char> text, const Place& place);
  [[nodiscard]] bool has_failed() const { return U_FAILURE(status_) != 0; }

 private:
  ByteSource& source_;
  std::string encoding_;
  UErrorCode status_ = U_ZERO_ERROR;
  icu::LocalUConverterPointer from_{ucnv_open(encoding_.c_str(), &status_)};
  icu::LocalUConverterPointer to_{ucnv_open("UTF-8", &status_)};
  std::vector<char> piece_ = std::vector<char>(piece_bytes);
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_next_ = pivot_.data();
  UChar* pivot_end_ = pivot_.data();
  bool finished_ = false;
};

}  // namespace nearstone::cli
