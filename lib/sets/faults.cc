#include "lib/sets/faults.h"

#include <fmt/core.h>

#include "lib/refuse.h"
#include "lib/sets/hashed_set.h"
#include "lib/sets/tokens.h"
#include "nearstone/sets.h"
#include "storage/budget.h"

namespace nearstone::sets {

std::optional<std::string> fault_of(Vector document) {
  const std::string_view bytes = document.bytes();
  const bool is_text = document.type == ValueType::text;
  if (bytes.size() > max_document_bytes) {
    return fmt::format("the {} has {} bytes, and the limit is {}; split it into parts",
                       is_text ? "text" : "set", bytes.size(), max_document_bytes);
  }
  if (is_text) {
    if (is_utf8(bytes)) return std::nullopt;
    return "the text is not valid UTF-8; convert it to that encoding";
  }
  TokenReader reader(bytes);
  for (std::size_t i = 0; const auto token = reader.next(); ++i) {
    if (token->text && !is_utf8(*token->text))
      return fmt::format(
          "token {} (counting from 0) is not valid UTF-8; convert it to that encoding", i);
    if (!token->weight) continue;
    if (document.type != ValueType::weights)
      return "the set has weights; give its matrix the type weights";
    if (!(*token->weight >= 0 && *token->weight <= max_weight)) {
      return fmt::format("token {} (counting from 0) has the weight {}; weights run from 0 to {}",
                         i, *token->weight, max_weight);
    }
  }
  if (reader.at_end()) return std::nullopt;
  return "the bytes are not those of a set; make them with Set or WeightedSet";
}

void require_memory_for(Matrix rows, Shingle shingle, std::size_t memory,
                        std::optional<std::uint64_t> first_row) {
  for (std::size_t i = 0; is_document(rows.type) && i < rows.rows; ++i) {
    const std::size_t least =
        rows.row(i).dimensions * SetMaker::memory_per_byte(rows.type, shingle) * 3 / 2;
    if (least <= memory) continue;
    refuse(
        Errc::memory_too_small, first_row ? std::optional(*first_row + i) : std::nullopt,
        fmt::format(
            "a memory budget of {} bytes is too small for so long a document; give at least {}MiB",
            memory, least / storage::mib + 1));
  }
}

}  // namespace nearstone::sets
