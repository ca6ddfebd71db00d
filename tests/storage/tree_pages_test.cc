#include "storage/tree_pages.h"

#include <map>

#include "storage/id_table.h"
#include "tests/support/support.h"

namespace nearstone::test {
namespace {

using storage::Child;
using storage::Column;

storage::Meta tree_meta() {
  storage::Meta meta;
  meta.kind = Kind::kdtree;
  meta.dimensions = 2;
  meta.rows = 10;
  meta.columns.at(index_of(Column::leaves)).pages = 3;
  meta.columns.at(index_of(Column::nodes)).pages = 5;
  return meta;
}

const Floats floats(1024);
const Doubles doubles(1024);

TEST_CASE("a subtree is sound only if its children exist and its nodes make no cycle") {
  const auto is_sound_with = [](Child child) {
    std::array<Child, 32> children;
    std::array<std::uint32_t, 32> counts{};
    children[0] = child;
    counts[0] = 1;
    const std::array<std::uint8_t, 2> all_equal{};
    const std::array<std::uint8_t, 32> depths{};
    const std::string page = encode(
        storage::SubtreePage{2, doubles.data(), children.data(), counts.data(), all_equal.data(),
                             floats.data(), doubles.data(), depths.data(), nullptr},
        tree_meta());
    return is_sound_subtree(page, tree_meta());
  };
  for (const Child child :
       {Child(Child::node, 1), Child(Child::subtree, 4), Child(Child::leaf, 2)}) {
    CHECK(is_sound_with(child));
    CHECK_FALSE(is_sound_with({child.kind(), child.number() + 1}));
  }
  CHECK_FALSE(is_sound_with({Child::node, 0}));
  CHECK_FALSE(is_sound_with({}));
}

TEST_CASE("a leaf is sound only if it agrees with the index") {
  storage::Packer items;
  items.add("12345678a");
  items.add(GENERATE("12345678b", "12345678longer"));
  storage::Meta meta = tree_meta();
  const std::array<std::uint32_t, 2> listed{9, 2};
  const auto rows = GENERATE(false, true) ? storage::Rows{0, listed.data()} : storage::Rows{8};
  const std::string page = encode(storage::LeafPage{rows, false, doubles.data(), floats.data(),
                                                    floats.data(), items.view(), doubles.data()},
                                  meta);
  REQUIRE(is_sound_leaf(page, meta));
  CHECK(storage::view_leaf(page.data()).rows[1] == rows[1]);
  CHECK(storage::view_leaf(page.data()).items[1] == items.view()[1]);
  CHECK_FALSE(is_sound_leaf(storage::Bytes(page).substr(0, page.size() - 8), meta));
  SECTION("in its rows") { meta.rows = 9; }
  SECTION("in its dimensions") { meta.dimensions = 1; }
  SECTION("in the size of a value") { meta.value_type = ValueType::float64; }
  CHECK_FALSE(is_sound_leaf(page, meta));
}

TEST_CASE("the table of ids finds every key that it holds, and no other") {
  const std::size_t variety = GENERATE(1, 200);
  Random random(1);
  std::map<std::string, storage::Row> rows;
  for (std::uint32_t i = 0; i < 3000; ++i) {
    rows.emplace(std::to_string(10'000 + 2 * i) + std::string(random() % variety, 'x'),
                 storage::Row{i * 7});
  }
  const TempFolder folder;
  storage::Database database(folder.index(), {.access = storage::Access::create});
  storage::IdWriter writer(database, "settings", 256);  // Several files.
  for (const auto& [key, row] : rows) writer.add(key, row);
  writer.finish();

  // One id moves, one goes, and one is new.
  const std::string gone = rows.extract(rows.begin()).key();
  rows.rbegin()->second = storage::Row{1};
  rows.emplace("10001", storage::Row{2});
  database.write(std::array{storage::id_record(gone, {std::nullopt, true}),
                            storage::id_record(rows.rbegin()->first, {storage::Row{1}, true}),
                            storage::id_record("10001", {storage::Row{2}})},
                 storage::Durability::logged);

  std::multimap<std::string, storage::Row> listed;
  storage::for_each_id(database,
                       [&](storage::Bytes key, storage::Row row) { listed.emplace(key, row); });
  CHECK(std::ranges::equal(listed, rows));
  CHECK_FALSE(storage::find_row(database, gone));
  for (const auto& [key, row] : rows) {
    REQUIRE(storage::find_row(database, key) == row);
    REQUIRE_FALSE(storage::find_row(database, key + "!"));
  }
  CHECK_FALSE(storage::find_row(database, "0"));
}

}  // namespace
}  // namespace nearstone::test
