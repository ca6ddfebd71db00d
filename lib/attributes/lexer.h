// Cuts the text of a filter into words, and says where in it a mistake lies.
#pragma once

#include <string>

#include "nearstone/attributes.h"

namespace nearstone::attributes {

struct Word {
  enum class Kind : std::uint8_t { end, bare, quoted_name, literal, symbol };

  // Whether it is this symbol, or this keyword in any letter case.
  [[nodiscard]] bool is(std::string_view spelling) const;

  Kind kind = Kind::end;
  std::string_view text{};  // As written.
  Value value{};            // Of a literal; of a name, its string.
};

class Lexer {
 public:
  explicit Lexer(std::string_view text);

  [[nodiscard]] const Word& peek() const { return next_; }
  Word take();
  bool take(std::string_view spelling);

  [[noreturn]] void fail(const Word& at, std::string_view cause) const;

 private:
  Word read();
  [[nodiscard]] Word read_quoted() const;
  [[nodiscard]] Word read_number() const;

  std::string_view text_;
  std::string_view rest_;
  Word next_;
};

}  // namespace nearstone::attributes
