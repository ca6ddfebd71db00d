#include "storage/posting_pages.h"

#include <map>
#include <set>

#include "tests/support/dice.h"
#include "tests/support/support.h"

namespace nearstone::test {
namespace {

using storage::Posting;
using storage::PostingKey;
using Entries = std::set<std::pair<PostingKey, std::uint16_t>>;

// With three letters, keys share long starts.
PostingKey draw_key(Dice& dice, std::size_t most_bytes) {
  std::string key(dice.between(1, most_bytes), 'a');
  for (int i = 0; i < 3; ++i) key[dice.below(key.size())] = dice.pick(std::array{'\1', '\xff'});
  return storage::to_posting_key(key);
}

TEST_CASE("a page of postings lists the rows of each range of keys, after any edits") {
  Dice dice(1);
  Entries entries;
  std::string page(storage::vacant_page);
  // The keys grow wider.
  for (std::size_t width = 1; width <= storage::max_posting_key_bytes; ++width) {
    CAPTURE(width);
    std::map<Entries::value_type, bool> edits;
    for (const auto& entry : entries) {
      if (dice.one_in(8)) edits[entry] = false;
    }
    for (int i = 0; i < 100; ++i) {
      const Entries::value_type entry{draw_key(dice, width), dice.below(storage::chunk_rows)};
      edits[entry] = !entries.contains(entry);
    }
    std::vector<Posting> changes;
    for (const auto& [entry, is_added] : edits) {
      changes.push_back({entry.first, entry.second, is_added});
      if (entries.erase(entry) == 0) entries.insert(entry);
    }
    page = storage::edit_postings(page, changes).value();
    REQUIRE(storage::is_sound_posting_page(page));
    CHECK_FALSE(storage::is_sound_posting_page(storage::Bytes(page).substr(0, page.size() - 8)));
    CHECK_FALSE(storage::edit_postings(page, changes));

    const storage::PostingPage view = storage::view_postings(page);
    for (int i = 0; i < 50; ++i) {
      const auto [low, high] =
          std::minmax({draw_key(dice, width), draw_key(dice, storage::max_posting_key_bytes)});
      const std::size_t first = view.lower_bound(0, low);
      const auto rows = view.rows_of(first, view.lower_bound(first, high));
      REQUIRE(std::equal(entries.lower_bound({low, 0}), entries.lower_bound({high, 0}),
                         rows.begin(), rows.end(),
                         [](const auto& entry, std::uint16_t row) { return entry.second == row; }));
    }
  }
  std::vector<Posting> removals;
  for (const auto& [key, row] : entries) removals.push_back({key, row, false});
  CHECK(storage::edit_postings(page, removals) == storage::vacant_page);
}

TEST_CASE("a page of too many postings says so, and stays small") {
  std::vector<Posting> changes;
  for (std::uint64_t i = 0; i <= storage::max_postings; ++i)
    changes.push_back({{(1 + i / storage::chunk_rows) << 56},
                       static_cast<std::uint16_t>(i % storage::chunk_rows)});
  const std::string full =
      storage::edit_postings(storage::vacant_page, std::span(changes).first(storage::max_postings))
          .value();
  CHECK(storage::view_postings(full).rows.size() == storage::max_postings);
  const std::string over = storage::edit_postings(full, std::span(changes).last(1)).value();
  REQUIRE(storage::is_sound_posting_page(over));
  CHECK(storage::view_postings(over).has_overflowed());
  CHECK(over.size() < 100);
}

}  // namespace
}  // namespace nearstone::test
