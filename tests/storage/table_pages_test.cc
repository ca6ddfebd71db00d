#include "storage/table_pages.h"

#include "tests/support/support.h"

namespace nearstone::test {
namespace {

TEST_CASE("a page of a hash table is sound only if it agrees with itself and with the index") {
  storage::Meta meta;
  meta.family = Family::minhash;
  meta.value_type = ValueType::text;
  meta.rows = 10;
  meta.tables.sketch_words = 2;
  meta.columns.at(index_of(storage::Column::chains)).pages = 4;
  const std::array<std::uint64_t, 2> keys{5, 8};
  std::array<std::uint16_t, 3> starts{0, 2, 3};
  const std::array<std::uint32_t, 3> rows{1, 9, 4};
  const std::array<std::uint32_t, 3> sizes{8, 0, 24};
  const std::array<std::uint64_t, 6> sketches{1, 2, 3, 4, 5, 6};
  const std::array<std::uint64_t, 2> fences{8, 20};
  const std::array<std::uint32_t, 2> chain{3, 1};
  const auto encoded = [&, original = meta] {
    return encode(
        storage::TablePage{
            keys, starts.data(), rows, sizes.data(), sketches.data(), {0, chain.data()}, fences},
        original);
  };
  const std::string page = encoded();
  REQUIRE(is_sound_table_page(page, meta));
  const storage::TablePage view = storage::view_table_page(page.data());
  CHECK(std::ranges::equal(view.keys, keys));
  CHECK(std::ranges::equal(view.rows, rows));
  CHECK(std::ranges::equal(std::span(view.chain.listed, 2), chain));
  CHECK(std::ranges::equal(view.fences, fences));
  CHECK(std::ranges::equal(std::span(view.sketches, 6), sketches));
  CHECK_FALSE(is_sound_table_page(storage::Bytes(page).substr(0, page.size() - 8), meta));
  // Four bytes further on, its 64-bit numbers are misaligned.
  const std::uint32_t root = storage::load<std::uint32_t>(page.data()) + 4;
  CHECK_FALSE(is_sound_table_page(std::string(storage::bytes_of(&root, 1)) + page, meta));
  SECTION("in its rows") { meta.rows = 9; }
  SECTION("in its chain") { meta.columns.at(index_of(storage::Column::chains)).pages = 3; }
  SECTION("in its sketches") { meta.tables.sketch_words = 3; }
  SECTION("in having sizes") { meta.value_type = ValueType::bits; }
  SECTION("in the order of its runs") { starts[1] = 4; }
  SECTION("in the end of its runs") { starts[2] = 4; }
  CHECK_FALSE(is_sound_table_page(encoded(), meta));
}

}  // namespace
}  // namespace nearstone::test
