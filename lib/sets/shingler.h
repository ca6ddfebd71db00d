// Cuts text into shingles, and hashes them.
//
// Text is first normalised by NFKC with case folding. A word is then a run of letters, digits,
// marks and underscores. A symbol beyond ASCII, or a character of a script that is written without
// spaces, is a word by itself: no dictionary is used, since those change between releases of ICU.
// A shingle is its words with one space between them, or its characters, with each run of white
// space as one space and none at either end of the text. Stored hashes depend on all of this.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nearstone/options.h"

namespace nearstone::sets {

bool is_utf8(std::string_view text);

class Shingler {
 public:
  explicit Shingler(Shingle shingle) : shingle_(shingle) {}

  // Appends the hashes, repeats included. The text is valid UTF-8.
  void cut(std::string_view text, std::vector<std::uint64_t>& hashes);

 private:
  void take_ascii(std::string_view piece);
  void take_normalised(std::string_view piece);
  void make_room(std::size_t bytes);
  void end_unit();
  void hash_shingles(std::vector<std::uint64_t>& hashes);

  Shingle shingle_;
  std::string normalised_;
  // The units that are yet to be part of a shingle, and the offset past each. A word is followed by
  // a space.
  std::string units_;
  std::vector<std::uint32_t> ends_;
  std::size_t size_ = 0;
  std::size_t count_ = 0;
  bool is_open_ = false;   // Whether the last character was other than a separator.
  bool is_alone_ = false;  // Whether that word takes nothing more but marks.
};

}  // namespace nearstone::sets
