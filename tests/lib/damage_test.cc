// Damage never gives a wrong answer: it is reported, and repaired as far as the items allow.
#include <fstream>
#include <sstream>

#include "storage/folder.h"
#include "storage/meta.h"
#include "tests/support/filtered.h"

namespace nearstone::test {
namespace {

namespace fs = std::filesystem;
using storage::Bytes;
using storage::Column;

void flip_byte(const fs::path& path, std::uintmax_t offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(static_cast<std::streamoff>(offset)).get();
  file.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(byte ^ 0x10));
}

using Entries = std::map<std::string, std::string>;

Entries entries_of(const fs::path& index, Column column) {
  Entries entries;
  storage::Database(storage::current_generation(index), {})
      .scan(column, {}, [&](Bytes key, Bytes value) { return entries.emplace(key, value).second; });
  return entries;
}

// Flips a byte of the longest entry, where a table file holds it as it is.
void flip_in(const fs::path& index, const Entries& entries) {
  const std::string& value = std::ranges::max_element(entries, {}, [](const auto& entry) {
                               return entry.second.size();
                             })->second;
  for (const fs::path& file : fs::directory_iterator(storage::current_generation(index))) {
    std::ostringstream bytes;
    bytes << std::ifstream(file, std::ios::binary).rdbuf();
    const std::size_t start = bytes.view().find(value);
    if (start != std::string::npos) return flip_byte(file, start + value.size() / 2);
  }
  FAIL("no file holds the entry");
}

// With checksums that are right.
void tamper(const fs::path& index, const storage::Write& write) {
  storage::Database database(storage::current_generation(index),
                             {.access = storage::Access::write});
  database.write({&write, 1}, storage::Durability::logged);
  database.flush();
}

fs::path fresh_copy(const TempFolder& folder) {
  fs::path copy = folder.path() / "copy";
  fs::remove_all(copy);
  fs::copy(folder.index(), copy, fs::copy_options::recursive);
  return copy;
}

// The column in which the values are kept as they were given.
Column home_of(const Settings& space) {
  if (space.kind == Kind::kdtree) return Column::leaves;
  return is_document(*space.type) ? Column::originals : Column::items;
}

constexpr std::array derived_columns{Column::nodes,       Column::buckets, Column::chains,
                                     Column::refinements, Column::places,  Column::links,
                                     Column::ids,         Column::new_ids, Column::postings};

void check_repaired(const fs::path& index, const Items& items, const std::string& words = {}) {
  const Verdict verdict = verify(index);
  CAPTURE(verdict.damage);
  CHECK(std::ranges::any_of(verdict.damage,
                            [&](Bytes fault) { return fault.find(words) != Bytes::npos; }));
  CHECK(verdict.items_are_intact);
  CHECK(compact(index).dropped == 0);
  const Index repaired = Index::open(index);
  check_sound(repaired.verify());
  require_same(exported(repaired), items);
  if (!repaired.attributes().empty()) check_counts(repaired, items, 4);
}

TEST_CASE("verify names a damaged column that follows from the items, and compact repairs it") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const TempIndex index = Dataset(space, with_facts(items_for(space))).index();
  const Items items = exported(*index);
  for (const Column column : derived_columns) {
    const Entries entries = entries_of(index.index(), column);
    if (entries.empty()) continue;
    const std::string name(name_of(column));
    CAPTURE(name);
    const fs::path copy = fresh_copy(index);
    flip_in(copy, entries);
    check_repaired(copy, items, name);
  }
}

TEST_CASE("verify finds any one part that a write has left behind, and compact repairs it") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Items items = with_facts(items_for(space, {.count = 1900}));
  Mirror index(space, slice(items, 0, 1200));
  std::map<Column, Entries> before;
  for (const Column column : derived_columns) before[column] = entries_of(index.index(), column);
  index.write({slice(items, 1200, 700), ids_of(slice(items, 0, 100))});
  index.close();
  std::size_t tried = 0;
  for (const auto& [column, old] : before) {
    const Entries now = entries_of(index.index(), column);
    const auto changed = std::ranges::mismatch(now, old).in1;
    if (changed == now.end()) continue;
    const std::string& key = changed->first;
    CAPTURE(name_of(column));
    const fs::path copy = fresh_copy(index);
    tamper(copy, old.contains(key) ? storage::Write{column, key, old.at(key)}
                                   : storage::Write{column, key, {}, storage::Write::Kind::erase});
    check_repaired(copy, index.items());
    ++tried;
  }
  CHECK(tried >= 2);
}

TEST_CASE("verify finds an item that is not where its value belongs, or that is there twice") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const TempIndex index = dataset_of(space).index();
  const Column column = space.kind == Kind::kdtree ? Column::leaves : Column::items;
  const Entries entries = entries_of(index.index(), column);
  const auto& [key, value] = *entries.begin();
  const std::string& other = entries.rbegin()->second;
  std::vector<std::string> wrong{other, std::string(storage::vacant_page)};
  // Its own id ends an item.
  if (column == Column::items)
    wrong.push_back(other.substr(0, other.size() - 8) + value.substr(value.size() - 8));
  for (const std::string& bytes : wrong) {
    CAPTURE(bytes.size(), &bytes - wrong.data());
    const fs::path copy = fresh_copy(index);
    tamper(copy, {column, key, bytes});
    CHECK_FALSE(verify(copy).is_sound());
  }
}

TEST_CASE("verify finds attributes that are malformed, or that the postings do not list") {
  const TempIndex index(with_facts(numbered(points_of(Shape::cloud, 300, 2).matrix())));
  const Entries entries = entries_of(index.index(), Column::attributes);
  const auto& [key, value] = *std::next(entries.begin());  // After the spare of the schema.
  const std::string no_row(storage::BigEndian(300U).bytes());
  const std::string& other = entries.rbegin()->second;
  const std::string owner = value.substr(value.size() - 4);
  const std::vector<storage::Write> writes{
      {Column::attributes, key, other},
      {Column::attributes, key, other.substr(0, other.size() - 4) + owner},
      {Column::attributes, key, value.substr(0, value.size() - 5) + owner},
      {Column::attributes, key, value.substr(0, 3)},
      {Column::attributes, key, value + value},
      {Column::attributes, key, {}, storage::Write::Kind::erase},
      {Column::attributes, no_row, value}};
  for (const storage::Write& write : writes) {
    CAPTURE(&write - writes.data());
    const fs::path copy = fresh_copy(index);
    tamper(copy, write);
    CHECK_FALSE(verify(copy).is_sound());
    compact(copy, {.salvage = true});
    check_sound(verify(copy));
  }
}

TEST_CASE("pages of a kdtree that form a cycle are damage, and no call goes round it") {
  const Floats values = clustered(6000, 64, 1);
  const Matrix rows(values, 64);
  TempIndex index(rows, {.kind = Kind::kdtree});
  const Items items = exported(*index);
  const Entries nodes = entries_of(index.index(), Column::nodes);
  REQUIRE(nodes.size() > 1);
  // The root is the last page, and takes the place of one below it.
  tamper(index.index(), {Column::nodes, nodes.begin()->first, nodes.rbegin()->second});
  {
    Index cyclic = Index::open(index.index(), for_writing);
    check_error([&] { (void)cyclic.search(rows.row(0), {.radius = 1e9}); }, Errc::corrupt);
    check_error([&] { (void)cyclic.search(rows.slice(0, 500)); }, Errc::corrupt);
    check_error([&] { (void)cyclic.box(Floats(64, -1e9), Floats(64, 1e9)); }, Errc::corrupt);
    check_error([&] { cyclic.add(rows.slice(0, 500)); }, Errc::corrupt);
  }
  check_repaired(index.index(), items, "nodes");
}

TEST_CASE("verify finds a tally that is wrong") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const TempIndex index = dataset_of(space, {.count = 300}).index();
  storage::Tally tally =
      read_meta(storage::Database(storage::current_generation(index.index()), {}));
  SECTION("in the count") { --tally.count; }
  SECTION("in the highest id") { tally.highest_id = 5; }
  tamper(index.index(), tally_record(tally));
  check_repaired(index.index(), exported(*index));
}

TEST_CASE("compact stops at damaged items, and salvage names those that it drops") {
  const Settings space = GENERATE(from_range(family_spaces()));
  const Column column = GENERATE(false, true) ? Column::attributes : home_of(space);
  CAPTURE(space, name_of(column));
  const TempIndex index =
      Dataset(space, with_facts(items_for(space, {.id_type = IdType::string}))).index();
  Items items = exported(*index);
  const fs::path copy = fresh_copy(index);
  flip_in(copy, entries_of(copy, column));
  const Verdict verdict = verify(copy);
  CHECK_FALSE(verdict.is_sound());
  CHECK_FALSE(verdict.items_are_intact);
  check_error([&] { compact(copy); }, Errc::corrupt, "salvage");
  check_error([&] { exported(Index::open(copy)); }, Errc::corrupt);
  check_error([&] { Index::open(copy).backup(index.path() / "backup"); }, Errc::corrupt);
  check_error([&] { merge(index.path() / "merged", std::array{copy}); }, Errc::corrupt);
  CHECK(entries_in(index.path()) == 2);

  Ids dropped;
  const CompactSummary summary =
      compact(copy, {.salvage = true, .on_dropped = [&](const Id& id) { dropped.push_back(id); }});
  CHECK(summary.dropped == dropped.size());
  CHECK((summary.dropped > 0 && summary.dropped < items.size() / 4));
  CHECK(summary.after.count == verdict.count);
  CHECK_FALSE(summary.damage.empty());
  std::erase_if(items, [&](const Item& item) { return std::ranges::count(dropped, item.id) > 0; });
  check_with_filters(Index::open(copy), space, items);
}

TEST_CASE("an index that does not open gets a verdict, and salvage finds its items") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  Mirror index(space, with_facts(items_for(space, {.count = 500})));
  index.write({items_for(space, {.count = 100, .seed = 2}), ids_of(slice(index.items(), 0, 50))});
  index.close();
  for (const fs::path& file : fs::directory_iterator(storage::current_generation(index.index()))) {
    if (file.filename().string().starts_with("MANIFEST")) flip_byte(file, fs::file_size(file) / 2);
  }
  check_error([&] { Index::open(index.index()); }, Errc::corrupt);
  CHECK_FALSE(verify(index.index()).is_sound());
  CHECK_FALSE(compact(index.index(), {.salvage = true}).damage.empty());
  index.reopen();
  check_with_filters(index);
  check_error([&] { (void)verify(index.path()); }, Errc::not_an_index);
}

TEST_CASE("a flipped byte, a cut or a missing file never gives a wrong answer") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset data(space, with_facts(items_for(space)));
  const Matrix queries = data.matrix().slice(0, 200);
  const TempIndex index = data.index();
  const double radius = radius_for(*index, queries, 2);
  const Floats min(space.dimensions.value_or(0), -1);
  const Floats max(min.size(), 9);
  const auto answers_of = [&](const Index& handle) {
    return std::tuple(
        hits_of(handle.search(queries, {.k = 3})),
        is_dense(*space.type) ? handle.box(min, max) : Items{},
        handle.count(queries.row(0), {.radius = 9}), handle.get(data.items[7].id),
        handle.dedup({.radius = radius}),
        handle.search(queries.row(0),
                      {.k = 900, .where = "price > 1 OR tags CONTAINS 'a'", .show = {"*"}}));
  };
  const auto expected = answers_of(*index);
  Random random(1);
  std::size_t noticed = 0;
  for (const fs::path& original : fs::recursive_directory_iterator(index.index())) {
    if (!fs::is_regular_file(original) || fs::is_empty(original)) continue;
    for (int attempt = 0; attempt < 8; ++attempt) {
      const fs::path copy = fresh_copy(index);
      const fs::path file = copy / original.lexically_relative(index.index());
      const std::uintmax_t offset = random() % fs::file_size(file);
      if (attempt == 0) {
        fs::remove(file);
      } else if (attempt <= 2) {
        fs::resize_file(file, offset);
      } else {
        flip_byte(file, offset);
      }
      CAPTURE(file, attempt, offset);
      try {
        const bool same = answers_of(Index::open(copy)) == expected;
        CHECK(same);
      } catch (const Error& error) {
        CAPTURE(error.what());
        CHECK((error.code() == Errc::corrupt || error.code() == Errc::not_an_index));
        ++noticed;
      }
    }
  }
  CHECK(noticed > 40);
}

TEST_CASE("dump reports damage and carries on") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(3000, 64, 1);
  TempIndex index({values, 64}, {.kind = kind});
  fs::path largest;
  for (const fs::path& file : fs::directory_iterator(index.index() / "generation-1")) {
    if (largest.empty() || fs::file_size(file) > fs::file_size(largest)) largest = file;
  }
  flip_byte(largest, fs::file_size(largest) / 2);
  index.reopen();
  std::ostringstream text;
  CHECK_FALSE(index->dump(text));
  const std::size_t damage =
      text.str().find(kind == Kind::lsh ? "\ndamaged items: " : "\ndamaged leaves: ");
  CHECK(text.str().find("row 2999: ", damage) != std::string::npos);
}

TEST_CASE("a newer format is refused, and left alone") {
  const TempIndex index({{1, {1, 2}}});
  std::ofstream(index.index() / "nearstone.current") << "nearstone format 2 generation 1\n";
  check_error([&] { Index::open(index.index()); }, Errc::newer_format, "upgrade");
  check_error([&] { calibrate(index.index()); }, Errc::newer_format, "upgrade");
  check_error([&] { Index::open(index.index(), for_writing); }, Errc::newer_format);
  check_error([&] { compact(index.index(), {.salvage = true}); }, Errc::newer_format);
  check_error([&] { (void)verify(index.index()); }, Errc::newer_format);
  CHECK(fs::exists(index.index() / "generation-1"));
}

}  // namespace
}  // namespace nearstone::test
