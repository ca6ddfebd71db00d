// The part of --memory that one handle or builder gets.
#include "commands/memory_part.h"

#include <fmt/core.h>

#include "input/inputs.h"
#include "input/numbers.h"
#include "input/reading_room.h"
#include "words.h"

namespace nearstone::cli {
namespace {

constexpr std::size_t mib = std::size_t{1} << 20;

void with_part(std::size_t part, std::size_t (*whole_for)(std::size_t), std::string_view reason,
               const UseMemory& use) {
  try {
    use(part);
  } catch (const Error& error) {
    constexpr std::string_view remedy = "give at least ";
    const std::string_view message = error.what();
    const std::size_t start = message.rfind(remedy);
    if (error.code() != Errc::memory_too_small || start == std::string_view::npos) throw;
    std::string_view rest = message.substr(start + remedy.size());
    const std::size_t whole = whole_for(parse_unsigned(take_digits(rest)).value_or(0) * mib);
    throw Error(error.code(), fmt::format("{}{}{}MiB, {}", message.substr(0, start), remedy,
                                          (whole + mib - 1) / mib, reason));
  }
}

}  // namespace

void with_memory_beside_reading(const Request& request, ValueType type, const UseMemory& use) {
  const std::size_t memory = request.open.memory;
  if (is_document(type) || has_records(request.files, request.input)) {
    with_part(memory - reading_share(memory), memory_leaving,
              "of which up to a fifth is for reading", use);
  } else {
    use(memory);
  }
}

void with_memory_of_each_index(const Request& request, const UseMemory& use) {
  if (request.other) {
    const auto twice = [](std::size_t half) { return 2 * half; };
    with_part(request.open.memory / 2, twice, "of which each index gets half", use);
  } else {
    use(request.open.memory);
  }
}

}  // namespace nearstone::cli
