// The input is two bytes for the length of a page, the page, and bytes that serve both as a patch
// for it and as the page that is to replace it.

#include "storage/patch.h"
#include "tests/fuzz/target.h"
#include "tests/support/dice.h"

namespace nearstone::fuzz {
namespace {

std::optional<std::string> patched(Bytes page, Bytes patch) {
  std::string result;
  const bool is_sound = storage::apply_patch(page, patch, result);
  std::vector<char> room(std::max(page.size(), result.size()));
  storage::copy_bytes(page, room.data());
  std::size_t size = page.size();
  const bool is_applied = storage::apply_in_place(
      room.data(), size, patch, [&](std::size_t needed) { return needed <= room.size(); });
  require(is_sound || !is_applied);
  require(Bytes(room.data(), size) == (is_applied ? Bytes(result) : page));
  return is_sound ? std::optional(result) : std::nullopt;
}

void run(Bytes input) {
  const std::size_t low = take_byte(input);
  const std::size_t size = low + 256 * take_byte(input);
  const Fenced page(input.substr(0, size));
  const Fenced rest(input.substr(page.bytes().size()));
  patched(page.bytes(), rest.bytes());
  if (const auto patch = storage::make_patch(page.bytes(), rest.bytes()))
    require(patched(page.bytes(), Fenced(*patch).bytes()) == rest.bytes());
}

Seeds seeds() {
  Seeds all;
  test::Dice dice(1);
  for (std::uint16_t size = 30; size < 1500; size += size / 2) {
    std::string page(size, '\0');
    for (char& byte : page) byte = static_cast<char>(dice.skewed(255));
    const storage::Splice splice{dice.below(size - 9), dice.below(9), "new"};
    const std::string start = std::string(storage::bytes_of(&size, 1)) + page;
    all.push_back(start + storage::make_patch(size, {&splice, 1}));
    all.push_back(start + page.replace(splice.offset, splice.dropped, splice.put));
  }
  return all;
}

}  // namespace

constexpr Target patches{"patches", seeds, run};

}  // namespace nearstone::fuzz
