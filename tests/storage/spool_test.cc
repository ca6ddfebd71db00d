#include "storage/spool.h"

#include <algorithm>
#include <set>

#include "storage/sorter.h"
#include "tests/support/support.h"

namespace nearstone::test {
namespace {

using storage::Bytes;
using storage::Spool;

TEST_CASE("a spool gives back its records in order, from memory or from disk") {
  const TempFolder folder;
  Spool spool(folder.path(), GENERATE(1, 1000, 1U << 20));
  const std::size_t variety = GENERATE(1, 300);
  Random random(1);
  std::vector<std::string> records;
  for (int i = 1000; i < 3000; ++i) {
    records.push_back(std::to_string(i) + std::string(random() % variety, 'x'));
    spool.append(Bytes(records.back()).substr(0, 2), Bytes(records.back()).substr(2));
  }
  std::vector<std::string> read;
  for (Spool::Reader reader(spool, 700); const auto record = reader.next();)
    read.emplace_back(record->bytes());
  CHECK(read == records);

  Spool sample = spool.sample(100, random);
  const auto drawn = sample.load();
  REQUIRE(drawn.size() == 100);
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    CHECK((std::ranges::find(records, drawn[i].bytes()) - records.begin()) / 20 ==
          static_cast<long>(i));
  }
  CHECK(std::ranges::equal(spool.load(), records, {}, &storage::Record::bytes));
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a sorter orders by key and then by value, whatever its memory") {
  const TempFolder folder;
  storage::Sorter sorter(folder.path(), GENERATE(600, 20'000, 1U << 22));
  Random random(1);
  std::multiset<std::pair<std::string, std::string>> expected;
  for (int i = 0; i < 20'000; ++i) {
    std::string key(random() % 12, '\0');
    for (char& byte : key) byte = static_cast<char>(random() % 3 * 127);
    const auto pair = expected.emplace(key, std::to_string(random() % 50));
    sorter.add(pair->first, pair->second);
  }
  std::vector<std::pair<std::string, std::string>> sorted;
  sorter.drain([&](Bytes key, Bytes value) { sorted.emplace_back(key, value); });
  CHECK(std::ranges::equal(sorted, expected));
}

}  // namespace
}  // namespace nearstone::test
