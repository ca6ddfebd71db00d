#include "storage/patch.h"

#include "tests/support/support.h"

namespace nearstone::test {
namespace {

// With few letters, a page repeats itself and offers false matches.
std::string random_bytes(std::size_t count, std::size_t letters, Random& random) {
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % letters);
  return bytes;
}

std::optional<std::string> patched(const std::string& page, const std::string& patch) {
  std::string result = "left over";
  if (!storage::apply_patch(page, patch, result)) return std::nullopt;
  return result;
}

TEST_CASE("a patch turns the old page into the new one, whatever the edits") {
  const std::size_t letters = GENERATE(1, 2, 256);
  Random random(letters);
  std::size_t patches = 0;
  std::size_t in_place = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const std::string before = random_bytes(random() % (2U << trial % 13), letters, random);
    std::string after = before;
    for (std::size_t edits = random() % 6; edits > 0; --edits) {
      const std::size_t place = random() % (after.size() + 1);
      const std::size_t dropped = random() % 3 == 0 ? 0 : random() % 60;
      after.replace(place, dropped, random_bytes(random() % 60, letters, random));
    }
    const auto patch = storage::make_patch(before, after);
    if (!patch) continue;
    CAPTURE(letters, trial);
    REQUIRE((patched(before, *patch) == after));
    REQUIRE((before == after || patch->size() <= after.size() / 3));
    std::string room = before + std::string(400, '?');
    std::size_t size = before.size();
    const bool is_applied = storage::apply_in_place(room.data(), size, *patch,
                                                    [](std::size_t /*size*/) { return true; });
    REQUIRE((room.substr(0, size) == (is_applied ? after : before)));
    in_place += is_applied ? 1 : 0;
    ++patches;
  }
  CHECK(patches > 700);
  CHECK(in_place > 300);
}

TEST_CASE("an entry that enters or leaves each array of a page makes a small patch") {
  const std::size_t entry = GENERATE(1, 4, 16, 100);
  CAPTURE(entry);
  Random random(entry);
  for (int trial = 0; trial < 100; ++trial) {
    std::string smaller;
    std::string larger;
    const std::size_t place = random() % 201 * entry;
    for (int array = 0; array < 5; ++array) {
      std::string entries = random_bytes(200 * entry, 256, random);
      smaller += entries;
      larger += entries.insert(place, random_bytes(entry, 256, random));
    }
    REQUIRE(storage::make_patch(smaller, larger).value().size() < 5 * (entry + 16));
    REQUIRE(storage::make_patch(larger, smaller).value().size() < 5 * 16);
  }
  CHECK_FALSE(storage::make_patch(random_bytes(999, 256, random), random_bytes(999, 256, random)));
}

TEST_CASE("a malformed patch, or one for a page of another size, is refused") {
  using namespace std::string_literals;
  const std::string patch = "\6\1\2\3xyz"s;
  CHECK(patched("abcdef", patch) == "axyzdef");
  CHECK_FALSE(patched("abcde", patch));
  for (std::size_t size = 2; size < patch.size(); ++size)
    CHECK_FALSE(patched("abcdef", patch.substr(0, size)));
  for (const std::string& malformed : {""s, "\x86"s, "\6\7\0\0"s, "\6\3\4\0"s, "\6\6\0\0\1\0\0"s,
                                       "\6" + std::string(20, '\xff')}) {
    CHECK_FALSE(patched("abcdef", malformed));
  }
}

}  // namespace
}  // namespace nearstone::test
