#include "storage/page_store.h"

#include <atomic>
#include <thread>

#include "storage/table_writer.h"
#include "tests/support/support.h"

namespace nearstone::test {
namespace {

using storage::Column;

std::string page_of(std::uint32_t number) {
  return std::to_string(number) + std::string(1 + number * 37 % 900, static_cast<char>(number));
}

storage::Meta write_items(const std::filesystem::path& path, std::uint32_t count) {
  storage::Database database(path, {.access = storage::Access::create});
  storage::TableWriter table(database, Column::items, 4096);  // Several files.
  for (std::uint32_t number = 0; number < count; ++number) table.append(page_of(number));
  storage::Meta meta;
  meta.columns.at(index_of(Column::items)) = table.finish();
  return meta;
}

TEST_CASE("readers get the right pages while they push each other's out of the cache") {
  constexpr std::uint32_t count = 3000;
  const TempFolder folder;
  const storage::Meta meta = write_items(folder.index(), count);
  const storage::Database database(
      folder.index(), {.direct_io = GENERATE(false, true), .io_uring = GENERATE(false, true)});
  storage::Budget budget(GENERATE(0, 200'000, 1U << 24));
  storage::PageCaches caches(meta, false, budget, 3);
  storage::Counters counters;
  storage::PageStore store(database, meta, caches, counters);
  std::atomic<int> wrong{0};
  const auto read = [&](std::size_t slot) {
    storage::PageReader reader(caches, meta, slot);
    reader.attach(store);
    Random random(slot);
    for (int wave = 0; wave < 30; ++wave) {
      std::vector<std::uint32_t> missing(50);
      for (std::uint32_t& number : missing) number = random() % count;
      for (; !missing.empty(); reader.fetch()) {
        const storage::PageReader::Turn turn(reader);
        std::erase_if(missing, [&](std::uint32_t number) {
          const storage::Page page = reader.find(Column::items, number);
          if (!page) reader.want(Column::items, number);
          if (page && page.bytes() != page_of(number)) ++wrong;
          return static_cast<bool>(page);
        });
      }
    }
  };
  { const std::array threads{std::jthread(read, 0), std::jthread(read, 1), std::jthread(read, 2)}; }
  CHECK(wrong == 0);
  CHECK(counters.pages_read > 1000);
}

TEST_CASE("a page that passes its checksum but is malformed or missing counts as damage") {
  const TempFolder folder;
  storage::Meta meta = write_items(folder.index(), 10);
  meta.dimensions = 20;
  meta.columns.at(index_of(Column::items)).pages = 11;
  const storage::Database database(folder.index(), {});
  storage::Budget budget(1U << 20);
  storage::PageCaches caches(meta, false, budget, 1);
  storage::Counters counters;
  storage::PageStore store(database, meta, caches, counters);
  check_error([&] { store.read(Column::items, 0); }, Errc::corrupt,
              "entry 0 of \"items\" is malformed");
  check_error([&] { store.read(Column::items, 10); }, Errc::corrupt, "missing");
  check_error([&] { store.scan(Column::items, 5, 11, [](auto...) {}); }, Errc::corrupt, "missing");
}

TEST_CASE("a node whose child does not exist is not sound") {
  const Floats centre(64);
  const Floats factors(1);
  const std::vector<std::uint8_t> codes(storage::code_bytes(1, 64));
  const std::array<std::uint32_t, 1> children{5};
  const std::string page =
      encode(storage::NodePage{0, centre, children, factors, factors, codes, factors.data(), 1, 0});
  storage::Meta meta;
  meta.padded_dimensions = 64;
  meta.columns.at(index_of(Column::buckets)).pages = 6;
  CHECK(is_sound(Column::nodes, page, meta));
  CHECK_FALSE(is_sound(Column::nodes, storage::Bytes(page).substr(0, page.size() - 8), meta));
  meta.padded_dimensions = 96;
  CHECK_FALSE(is_sound(Column::nodes, page, meta));
  meta.padded_dimensions = 64;
  meta.columns.at(index_of(Column::buckets)).pages = 5;
  CHECK_FALSE(is_sound(Column::nodes, page, meta));
}

}  // namespace
}  // namespace nearstone::test
