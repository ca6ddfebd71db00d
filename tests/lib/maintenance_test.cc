// Compacting, calibrating, backing up and merging whole indexes.

#include <dlfcn.h>
#include <sys/statvfs.h>

#include "tests/support/mirror.h"

namespace {
bool disks_seem_full = false;
}

// It takes the place of libc's.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int statvfs(const char* path,
                                                      struct statvfs* disk) noexcept {
  const int result = reinterpret_cast<int (*)(const char*, struct statvfs*)>(
      dlsym(RTLD_NEXT, "statvfs"))(path, disk);
  if (disks_seem_full) disk->f_bavail = 100;
  return result;
}

namespace nearstone::test {
namespace {

namespace fs = std::filesystem;

// Whole numbers, which every dense type holds, and none all zeros.
Items grid_items(std::size_t count) { return numbered(points_of(Shape::grid, count, 6).matrix()); }

const Settings grid{.dimensions = 6, .metric = Metric::euclidean, .type = ValueType::float64};

TEST_CASE("compact keeps the items, and makes the index as small as a fresh build") {
  const Settings space = GENERATE(from_range(family_spaces()));
  CAPTURE(space);
  const Items items = items_for(space, {.count = 4000});
  Mirror index(space, slice(items, 0, 3500));
  index.write({slice(items, 3500, 500), ids_of(slice(items, 0, 1000))});
  index.close();
  const Info before = Index::open(index.index()).info();
  const CompactSummary summary = compact(index.index());
  const Info after = Index::open(index.index()).info();
  for (const auto& [told, info] : {std::pair(summary.before, before), {summary.after, after}}) {
    CHECK(std::tie(told.count, told.buckets, told.leaves) ==
          std::tie(info.count, info.buckets, info.leaves));
    CHECK(told.bytes == Approx(info.bytes).epsilon(0.05));
  }
  CHECK(summary.dropped == 0);
  CHECK(summary.damage.empty());
  CHECK(after.bytes < before.bytes);
  CHECK(after.bytes == Approx(Dataset(space, index.items()).index().summary.bytes).epsilon(0.05));
  CHECK(entries_in(index.index()) == 3);
  index.reopen();
  index.check();
}

TEST_CASE("without room for a second index compact does not begin, and writes do without it") {
  const Items items = grid_items(20'000);
  Mirror index(grid, items);
  disks_seem_full = true;
  check_error([&] { index->compact(); }, Errc::disk_full, "MiB are free");
  const std::uint64_t leaves = index->info().leaves;
  index.remove(ids_of(slice(items, 0, 16'000)));
  disks_seem_full = false;
  // A bulk load would have filled them.
  CHECK(index->info().leaves > 4000 / 256 + 1);
  CHECK(index->info().leaves < leaves);
  index.check();
}

TEST_CASE("five cycles of writing, removing and compacting leave no dead space") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const TempFolder folder;
  Index index = Index::create(folder.index(), {.dimensions = 64, .kind = kind}, for_writing);
  const Floats values = clustered(20'000, 64, 1);
  Floats survivors;
  for (std::size_t cycle = 0; cycle < 5; ++cycle) {
    const std::uint64_t first = index.add(Matrix(values, 64)).first_new_id.value();
    Ids doomed;
    for (std::size_t row = 0; row < 20'000; ++row) {
      if (row / 1000 != cycle) doomed.emplace_back(first + row);
    }
    index.remove(doomed);
    const Footprint after = index.compact().after;
    const TempIndex fresh(Matrix(values, 64).slice(0, 1000 * (cycle + 1)), {.kind = kind});
    CHECK(after.count == fresh->size());
    CHECK(after.bytes == Approx(fresh.summary.bytes).epsilon(0.1));
    CHECK(entries_in(folder.index()) == 3);
  }
}

TEST_CASE("compact changes the kind, the family, the metric and the type") {
  Mirror index({.dimensions = 6,
                .metric = Metric::euclidean,
                .type = ValueType::float64,
                .split_rule = SplitRule::mean,
                .mapping = "mine"},
               grid_items(past_exact));
  const auto change = [&](const Settings& settings) {
    CAPTURE(settings);
    index->compact({.settings = settings});
    index.add(slice(index.items(), 0, 5));
    Info info = index->info();
    check_holds(*index, {.dimensions = 6, .metric = info.metric, .p = info.p, .type = info.type},
                index.items());
    CHECK(info.mapping == "mine");
    return info;
  };
  Info info = change({.metric = Metric::minkowski, .p = 3});
  CHECK((info.p == 3 && info.split_rule == SplitRule::mean && info.type == ValueType::float64));
  info = change({.kind = Kind::lsh});
  CHECK((info.p == 3 && info.family == Family::learned && info.type == ValueType::float32));
  info = change({.metric = Metric::manhattan, .family = Family::pstable, .tables = 3});
  CHECK((!info.p && info.family == Family::pstable && info.tables == 3));
  info = change({.type = ValueType::uint8});
  CHECK((info.metric == Metric::manhattan && info.type == ValueType::uint8 && info.tables == 3));
  info = change({.metric = Metric::cosine, .family = Family::hyperplane});
  CHECK((info.family == Family::hyperplane && !info.bin_width));
  info = change({.metric = Metric::weighted_jaccard});
  CHECK(info.family == Family::minhash);
  info = change({.metric = Metric::chebyshev, .split_rule = SplitRule::median});
  CHECK((info.kind == Kind::kdtree && !info.family && info.type == ValueType::uint8));
}

TEST_CASE("compact cuts the stored texts into other shingles") {
  Settings space{.metric = Metric::jaccard, .type = ValueType::text};
  Mirror index(space, items_for(space, {.count = 200}));
  space.metric = Metric::weighted_jaccard;
  space.shingle = parse_shingle("chars:4");
  index->compact({.settings = {.metric = space.metric, .shingle = space.shingle}});
  index->compact();
  check_holds(*index, space, index.items());
}

TEST_CASE("compact refuses settings that the index or one of its items cannot take") {
  Mirror index(grid,
               {{1, {1, 2, 3, 4, 5, 6}}, {77, {0, 0, 0, 0, 0, 0}}, {88, {300, 0, 0, 0, 0, 0}}});
  const auto check_refused = [&](const Settings& settings, Errc code, const std::string& words) {
    check_error([&] { index->compact({.settings = settings}); }, code, words);
    CHECK(entries_in(index.index()) == 3);
  };
  check_refused({.dimensions = 5}, Errc::invalid_argument, "dimensions");
  check_refused({.id_type = IdType::string}, Errc::invalid_argument, "id");
  check_refused({.metric = Metric::dot, .kind = Kind::kdtree}, Errc::invalid_argument, "dot");
  check_refused({.type = ValueType::text}, Errc::invalid_argument, "text");
  check_refused({.metric = Metric::cosine}, Errc::invalid_value, "77");
  check_refused({.type = ValueType::uint8}, Errc::invalid_value, "88");
  index.add({{2, {1, 1, 1, 1, 1, 1}}});
  index.reopen();
  index.check();
  check_error([&] { compact(index.path() / "absent"); }, Errc::not_found);
  CHECK(entries_in(index.path()) == 1);
}

TEST_CASE("compact, verify, backup and merge can be cancelled, and then leave nothing") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  Mirror index(space, items_for(space));
  index.remove(ids_of(slice(index.items(), 0, 10)));
  const fs::path target = index.path() / "target";
  const auto check_cancels = [&](const std::function<void(const ProgressCallback&)>& call) {
    CHECK(cancel_until_done(call, [&] {
            CHECK(entries_in(index.path()) == 1);
            CHECK(entries_in(index.index()) == 3);
          }) > 0);
    fs::remove_all(target);
  };
  check_cancels([&](const auto& progress) { check_sound(index->verify(progress)); });
  check_cancels([&](const auto& progress) { index->backup(target, false, progress); });
  check_cancels([&](const auto& progress) {
    merge(target, std::array{index.index()}, {}, {.progress = progress});
  });
  check_cancels([&](const auto& progress) { index->compact({.progress = progress}); });
  index.check();
}

TEST_CASE("a calibration on the user's queries outlasts compaction, backup and further writes") {
  const Floats values = clustered(12'000, 48, 1);
  const Matrix rows(values, 48);
  Random random(1);
  const Floats strangers = normal_values(1200 * 48, random);
  const Matrix queries(strangers, 48);
  const auto recall_in = [&](const Index& index) {
    return index.recall(queries.slice(600, 600), {.targets = {0.9}}).at(0).recall;
  };
  const TempFolder folder;
  Index index = Index::create(folder.index(), {.dimensions = 48}, for_writing);
  index.add(rows.slice(0, 6000));
  REQUIRE(recall_in(index) < 0.87);
  index.calibrate(queries.slice(0, 600));
  CHECK(recall_in(index) >= 0.89);
  index.compact();
  CHECK(recall_in(index) >= 0.89);

  index.backup(folder.path() / "copy");
  index = Index::open(folder.path() / "copy", for_writing);
  for (std::size_t first = 6000; first < 12'000; first += 1000) index.add(rows.slice(first, 1000));
  CHECK(recall_in(index) >= 0.89);
  index.calibrate();
  index.compact();
  CHECK(recall_in(index) < 0.88);
}

TEST_CASE("a backup holds the state of its handle, and shares nothing with the index") {
  const Settings space = GENERATE(from_range(family_spaces()));
  CAPTURE(space);
  const Items items = items_for(space, {.count = 2500});
  Mirror index(space, slice(items, 0, 2300));
  index.add(slice(items, 2300, 100));
  const Index reader = Index::open(index.index());
  index.write({slice(items, 2400, 100), ids_of(slice(items, 0, 100))});
  const fs::path copy = index.path() / "new" / "copy";
  const std::uint64_t bytes = index->backup(copy);
  CHECK(bytes == Approx(Index::open(copy).info().bytes).epsilon(0.05));
  for (const fs::path& file : fs::recursive_directory_iterator(copy))
    CHECK((fs::is_directory(file) || (!fs::is_symlink(file) && fs::hard_link_count(file) == 1)));

  // The reader's files are gone from the folder by now.
  index->compact();
  reader.backup(index.path() / "older");
  index.close();
  fs::remove_all(index.index());
  check_holds(Index::open(index.path() / "older"), space, slice(items, 0, 2400));
  Index restored = Index::open(copy, for_writing);
  restored.remove(ids_of(slice(items, 100, 100)));
  check_holds(restored, space, slice(items, 200, 2300));
}

TEST_CASE("backup and merge replace only an index, and only by force") {
  const TempIndex source(Items{{1, {1}}});
  const TempIndex target({{"old", {1, 2}}});
  const bool merging = GENERATE(false, true);
  const auto copy_to = [&](const fs::path& folder, bool force) {
    if (merging) {
      merge(folder, std::array{source.index()}, {}, {.force = force});
    } else {
      source->backup(folder, force);
    }
  };
  check_error([&] { copy_to(target.index(), false); }, Errc::already_exists, "force");
  CHECK(Index::open(target.index()).contains("old"));
  check_error([&] { copy_to(target.path(), true); }, Errc::not_an_index);
  CHECK(entries_in(target.path()) == 1);
  copy_to(target.index(), true);
  CHECK(exported(Index::open(target.index())) == Items{{1, {1}}});
  CHECK(target->contains("old"));
}

TEST_CASE("merge gathers the items of several indexes, beside their writers") {
  const Settings space = GENERATE(from_range(family_spaces()));
  CAPTURE(space);
  const Items items = items_for(space, {.count = 2400, .id_type = IdType::string});
  const Mirror empty(space);
  const Mirror one(space, slice(items, 0, 1200));
  Mirror other(space, slice(items, 1100, 1200));
  other.write({ids_of(slice(items, 1100, 100)), slice(items, 2300, 100)});
  const fs::path merged = one.path() / "merged";
  const BuildSummary summary = merge(merged, std::array{empty.index(), one.index(), other.index()});
  CHECK(summary.count == 2400);
  CHECK(summary.replaced == 0);
  const Index index = Index::open(merged);
  CHECK(index.info().family == other->info().family);
  check_holds(index, space, items);
}

TEST_CASE("merge refuses clashing ids unless told which wins") {
  const TempIndex a({{1, {1}}, {77, {1}}});
  const TempIndex b({{77, {2}}, {3, {2}}}, {.kind = Kind::lsh});
  const TempIndex c({{77, {3}}, {3, {3}}});
  const std::array sources{a.index(), b.index(), c.index()};
  const TempFolder folder;
  check_error([&] { merge(folder.index(), std::span(sources).first(2)); }, Errc::already_exists,
              "77");
  CHECK(fs::is_empty(folder.path()));
  const auto merged = [&](Clash clash) {
    CHECK(merge(folder.index(), sources, {.on_clash = clash}, {.force = true}).replaced == 3);
    return exported(Index::open(folder.index()));
  };
  CHECK(merged(Clash::first) == Items{{1, {1}}, {3, {2}}, {77, {1}}});
  CHECK(merged(Clash::last) == Items{{1, {1}}, {3, {3}}, {77, {3}}});
}

TEST_CASE("merge takes a type that holds all the items, or the one that it is given") {
  const TempIndex bytes({{1, {255}}}, {.type = ValueType::uint8});
  const TempIndex signed_bytes({{2, {-128}}}, {.type = ValueType::int8});
  const TempIndex doubles({{3, {0.1}}});
  const TempFolder folder;
  const auto merged = [&](const TempIndex& second, const Settings& settings = {}) {
    merge(folder.index(), std::array{bytes.index(), second.index()}, {.settings = settings},
          {.force = true});
    return exported(Index::open(folder.index()));
  };
  CHECK(merged(signed_bytes) == Items{{1, {255}}, {2, {-128}}});
  CHECK(merged(doubles) == Items{{1, {255}}, {3, {0.1}}});
  CHECK(merged(doubles, {.kind = Kind::lsh}) == Items{{1, {255}}, {3, {0.1F}}});
  check_error([&] { merged(signed_bytes, {.type = ValueType::int8}); }, Errc::invalid_value,
              "cannot hold");
}

TEST_CASE("merge refuses indexes that do not go together, and names the odd one") {
  const TempFolder folder;
  const auto check_refused = [&](const TempIndex& first, const TempIndex& odd, const char* words) {
    const Error error = error_of([&] {
      merge(folder.index(), std::array{first.index(), odd.index()});
    });
    check_words(error, words);
    check_words(error, odd.index());
  };
  const TempIndex first({{1, {1, 2}}});
  check_refused(first, TempIndex({{2, {1, 2, 3}}}), "dimensions");
  check_refused(first, TempIndex({{2, {1, 2}}}, {.metric = Metric::cosine}), "cosine");
  check_refused(first, TempIndex({{"a", {1, 2}}}), "string");
  const Matrix text(Vector("some words"));
  check_refused(TempIndex(text), TempIndex(text, {.shingle = parse_shingle("chars:3")}, {5}),
                "chars:3");
  check_error([&] { merge(folder.index(), {}); }, Errc::invalid_argument);
  check_error(
      [&] {
        merge(folder.index(), std::array{first.index(), folder.path() / "absent"});
      },
      Errc::not_found, "absent");
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("merge may replace one of its sources, and reuses no number of any") {
  const TempIndex first(Items{{1, {1}}});
  const TempIndex second({{2, {2}}, {50, {3}}});
  Index::open(second.index(), for_writing).remove(50);
  merge(first.index(), std::array{first.index(), second.index()}, {}, {.force = true});
  Index index = Index::open(first.index(), for_writing);
  index.add(Matrix(Doubles{4}));
  CHECK(exported(index) == Items{{1, {1}}, {2, {2}}, {51, {4}}});
}

}  // namespace
}  // namespace nearstone::test
