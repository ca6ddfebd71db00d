// Splits a cell such as a|b|c.
#pragma once

#include <algorithm>
#include <string_view>

#include "words.h"

namespace nearstone::cli {

// The parts are trimmed, and the empty ones left out.
template <class Visit>
void for_each_part(std::string_view text, char separator, const Visit& visit) {
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    if (!trimmed(part).empty()) visit(trimmed(part));
  }
}

}  // namespace nearstone::cli
