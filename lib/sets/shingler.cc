#include "lib/sets/shingler.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <utility>

#include "storage/hash.h"
#include "storage/keys.h"

namespace nearstone::sets {
namespace {

// Only the pieces that are not plain ASCII need ICU.
constexpr std::size_t piece_bytes = 64;
// ICU orders a run of marks in quadratic time, so one longer than any language has is cut.
constexpr std::size_t max_piece_bytes = 512;
constexpr std::size_t units_per_pass = 512;

// What each ASCII character becomes; a space if it only separates.
constexpr std::array<char, 128> make_folding(Shingle::Unit unit) {
  std::array<char, 128> folded{};
  for (int c = 0; c < 128; ++c) {
    const int lower = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
    const bool counts = unit == Shingle::Unit::words
                            ? (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || c == '_'
                            : c < '\t' || c > '\r';
    folded[c] = static_cast<char>(counts ? lower : ' ');
  }
  return folded;
}
constexpr std::array foldings{make_folding(Shingle::Unit::words),
                              make_folding(Shingle::Unit::chars)};

enum class Role : std::uint8_t { separator, letter, mark, alone };

Role role_in_words(UChar32 c) {
  if (c < 128) return foldings[0][c] == ' ' ? Role::separator : Role::letter;
  const std::uint32_t category = U_GET_GC_MASK(c);
  if ((category & U_GC_M_MASK) != 0) return Role::mark;
  if ((category & (U_GC_P_MASK | U_GC_Z_MASK | U_GC_CC_MASK)) != 0) return Role::separator;
  if ((category & (U_GC_L_MASK | U_GC_N_MASK)) == 0) return Role::alone;
  if (c < 0xE00) return Role::letter;  // Thai is the first script without spaces.
  const int breaking = u_getIntPropertyValue(c, UCHAR_LINE_BREAK);
  const bool is_unspaced = breaking == U_LB_IDEOGRAPHIC || breaking == U_LB_COMPLEX_CONTEXT ||
                           breaking == U_LB_CONDITIONAL_JAPANESE_STARTER ||
                           breaking == U_LB_NONSTARTER;
  return is_unspaced ? Role::alone : Role::letter;
}

void check(UErrorCode status) {
  if (U_FAILURE(status) != 0)
    throw Error(Errc::io, std::string("ICU cannot normalise text: ") + u_errorName(status));
}

const icu::Normalizer2& normaliser() {
  static const icu::Normalizer2* const instance = [] {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* found = icu::Normalizer2::getNFKCCasefoldInstance(status);
    check(status);
    return found;
  }();
  return *instance;
}

void normalise(std::string_view text, std::string& out) {
  out.clear();
  icu::StringByteSink<std::string> sink(&out);
  UErrorCode status = U_ZERO_ERROR;
  normaliser().normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(text.size())}, sink,
                             nullptr, status);
  check(status);
}

// Calls `visit` with each code point and its bytes.
template <class Visitor>
void for_each_character(std::string_view text, Visitor visit) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t first = at;
    UChar32 c = 0;
    U8_NEXT_UNSAFE(text, at, c);
    if (!visit(c, text.substr(first, at - first))) return;
  }
}

bool is_ascii(std::string_view text) {
  std::uint64_t all = 0;
  for (std::size_t i = 0; i < text.size() / 8; ++i)
    all |= storage::load<std::uint64_t>(text.data(), i);
  for (const char c : text.substr(text.size() / 8 * 8)) all |= static_cast<unsigned char>(c);
  return (all & 0x8080808080808080) == 0;
}

// It ends where nothing that follows can change how it is normalised.
std::string_view take_piece(std::string_view& text) {
  std::size_t size = std::min(piece_bytes, text.size());
  while (size < text.size() && U8_IS_TRAIL(text[size])) ++size;
  for_each_character(text.substr(size), [&](UChar32 c, std::string_view bytes) {
    if (c < 128 || size >= max_piece_bytes || normaliser().hasBoundaryBefore(c) != 0) return false;
    size += bytes.size();
    return true;
  });
  return std::exchange(text, text.substr(size)).substr(0, size);
}

// Texts without a word would otherwise all be equal.
void hash_as_one(std::string_view text, std::vector<std::uint64_t>& hashes) {
  std::string normalised;
  std::string visible;
  while (!text.empty()) {
    normalise(take_piece(text), normalised);
    for_each_character(normalised, [&](UChar32 c, std::string_view bytes) {
      if (u_isUWhiteSpace(c) == 0) visible += bytes;
      return true;
    });
  }
  if (!visible.empty()) hashes.push_back(storage::hash_of(visible));
}

}  // namespace

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(at + piece_bytes, text.size());
    if (is_ascii(text.substr(at, piece_bytes))) at = end;
    for (UChar32 c = 0; at < end;) {
      U8_NEXT(text, at, text.size(), c);
      if (c < 0) return false;
    }
  }
  return true;
}

void Shingler::make_room(std::size_t bytes) {
  // Each byte may bring a space, and one more may end the text.
  if (units_.size() < size_ + 2 * bytes + 2) units_.resize(2 * (size_ + 2 * bytes + 2));
  if (ends_.size() < count_ + bytes + 2) ends_.resize(2 * (count_ + bytes + 2));
}

// Without a branch, since where words end cannot be predicted.
void Shingler::take_ascii(std::string_view piece) {
  make_room(piece.size());
  if (std::exchange(is_alone_, false)) end_unit();
  const auto take = [&](auto of_words) {
    const auto& folding = foldings[of_words ? 0 : 1];
    char* const units = units_.data();
    std::uint32_t* const ends = ends_.data();
    std::size_t size = size_;
    std::size_t count = count_;
    std::size_t was_open = is_open_ ? 1 : 0;
    for (const char given : piece) {
      const char c = folding[static_cast<unsigned char>(given)];
      const std::size_t is_open = c != ' ' ? 1 : 0;
      units[size] = c;
      size += is_open | was_open;
      ends[count] = size;
      count += of_words ? was_open & ~is_open : is_open | was_open;
      was_open = is_open;
    }
    size_ = size;
    count_ = count;
    is_open_ = was_open != 0;
  };
  shingle_.unit == Shingle::Unit::words ? take(std::true_type()) : take(std::false_type());
}

// Among characters, the space is a unit itself.
void Shingler::end_unit() {
  if (!std::exchange(is_open_, false)) return;
  units_[size_++] = ' ';
  ends_[count_++] = size_;
}

void Shingler::take_normalised(std::string_view piece) {
  make_room(piece.size());
  const bool of_words = shingle_.unit == Shingle::Unit::words;
  for_each_character(piece, [&](UChar32 c, std::string_view bytes) {
    const Role role = of_words                  ? role_in_words(c)
                      : u_isUWhiteSpace(c) != 0 ? Role::separator
                                                : Role::letter;
    if (role != Role::mark) {
      if (role != Role::letter || is_alone_) end_unit();
      is_alone_ = role == Role::alone;
    }
    if (role == Role::separator) return true;
    size_ = storage::copy_bytes(bytes, &units_[size_]) - units_.data();
    is_open_ = true;
    if (!of_words) ends_[count_++] = size_;
    return true;
  });
}

// Hashes the whole shingles, and keeps the units that later ones begin with.
void Shingler::hash_shingles(std::vector<std::uint64_t>& hashes) {
  const std::size_t space = shingle_.unit == Shingle::Unit::words ? 1 : 0;
  // A last space counts only if more follows.
  const std::size_t usable = count_ - (space == 0 && !is_open_ && count_ > 0 ? 1 : 0);
  if (usable < shingle_.length) return;
  const std::size_t shingles = usable - shingle_.length + 1;
  hashes.resize(hashes.size() + shingles);
  std::uint64_t* out = &hashes[hashes.size() - shingles];
  std::size_t start = 0;
  for (std::size_t i = 0; i < shingles; start = ends_[i++])
    out[i] = storage::hash_of({&units_[start], ends_[i + shingle_.length - 1] - space - start});
  std::copy(&units_[start], &units_[size_], units_.data());
  size_ -= start;
  count_ -= shingles;
  for (std::size_t i = 0; i < count_; ++i) ends_[i] = ends_[shingles + i] - start;
}

void Shingler::cut(std::string_view text, std::vector<std::uint64_t>& hashes) {
  size_ = count_ = 0;
  is_open_ = is_alone_ = false;
  make_room(0);
  const std::size_t before = hashes.size();
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view piece = take_piece(rest);
    if (is_ascii(piece)) {
      take_ascii(piece);
    } else {
      normalise(piece, normalised_);
      take_normalised(normalised_);
    }
    if (count_ >= units_per_pass) hash_shingles(hashes);
  }
  end_unit();
  hash_shingles(hashes);
  if (hashes.size() > before) return;
  if (count_ == 0) return hash_as_one(text, hashes);
  hashes.push_back(storage::hash_of({units_.data(), size_ - 1}));
}

}  // namespace nearstone::sets
