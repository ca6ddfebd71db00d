// The bytes of a Set or a WeightedSet, which the "originals" column also holds. Each token is:
//   1 byte    1 if it is a string, plus 2 if it has a weight
//   8 bytes   the number; or 4 bytes of length, and the string
//   8 bytes   the weight as a float64, if it has one
// All little-endian.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "nearstone/values.h"

namespace nearstone::sets {

struct TokenView {
  std::optional<std::string_view> text;
  std::int64_t number = 0;
  std::optional<double> weight;
};

class TokenReader {
 public:
  explicit TokenReader(std::string_view bytes) : rest_(bytes) {}

  // Empty at the end, and where the bytes are no token.
  std::optional<TokenView> next();
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

// Fills in the text, or the set and its weights.
void restore(Vector original, Item& item);

}  // namespace nearstone::sets
