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
  meta.count = 10;
  meta.columns.at(index_of(Column::leaves)).pages = 3;
  return meta;
}

const Floats floats(1024);
const Doubles doubles(1024);

TEST_CASE("a subtree is sound only if its children exist and make no cycle") {
  const auto is_sound_with = [](Child child) {
    std::array<Child, 32> children;
    std::array<std::uint32_t, 32> counts{};
    children[0] = child;
    counts[0] = 1;
    const std::array<std::uint8_t, 2> all_equal{};
    const std::string page =
        encode(storage::SubtreePage{2, doubles.data(), children.data(), counts.data(),
                                    all_equal.data(), floats.data(), doubles.data()},
               tree_meta());
    return is_sound_subtree(5, page, tree_meta());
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
  const std::string page =
      encode(storage::LeafPage{storage::Row{8}, false, doubles.data(), floats.data(), floats.data(),
                               items.view(), doubles.data()},
             meta);
  REQUIRE(is_sound_leaf(page, meta));
  CHECK(storage::view_leaf(page.data()).items[1] == items.view()[1]);
  CHECK_FALSE(is_sound_leaf(storage::Bytes(page).substr(0, page.size() - 8), meta));
  SECTION("in its rows") { meta.count = 9; }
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
  storage::Database database(folder.index(), {.writable = true});
  storage::IdWriter writer(database, 256);  // Several files.
  for (const auto& [key, row] : rows) writer.add(key, row);
  writer.finish();

  CHECK(storage::count_ids(database) == rows.size());
  for (const auto& [key, row] : rows) {
    REQUIRE(storage::find_row(database, key) == row);
    REQUIRE_FALSE(storage::find_row(database, key + "!"));
  }
  CHECK_FALSE(storage::find_row(database, "0"));
}

}  // namespace
}  // namespace nearstone::test
