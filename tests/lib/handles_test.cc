// Which handle may write, and which state each handle and each call sees.
#include <chrono>
#include <future>
#include <latch>
#include <thread>

#include "tests/support/mirror.h"

namespace nearstone::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

const Settings line{.dimensions = 1, .metric = Metric::euclidean, .type = ValueType::float64};

TEST_CASE("a handle that is not writable refuses every write") {
  const TempIndex built(Items{{1, {1}}});
  Index index = Index::open(built.index());
  check_error([&] { (void)index.batch(); }, Errc::read_only, "writable");
  check_error([&] { index.add(2, Doubles{2}); }, Errc::read_only);
  check_error([&] { index.remove(1); }, Errc::read_only);
  check_error([&] { index.compact(); }, Errc::read_only);
  check_error([&] { index.calibrate(); }, Errc::read_only);
  check_holds(index, line, {{1, {1}}});
}

TEST_CASE("a second writer of any sort is locked out until the first closes") {
  Mirror index(line, {{1, {1}}});
  const fs::path folder = index.index();
  const auto check_locked = [&] {
    check_error([&] { Index::open(folder / ".", for_writing); }, Errc::locked, folder);
    check_error([&] { compact(folder); }, Errc::locked);
    check_error([&] { calibrate(folder); }, Errc::locked);
    check_error([&] { const Builder builder(folder, {}, {.force = true}); }, Errc::locked);
    check_error([&] { merge(folder, std::array{folder}, {}, {.force = true}); }, Errc::locked);
    check_error([&] { index->backup(folder, true); }, Errc::locked);
    check_sound(verify(folder));
  };
  check_locked();
  index->compact();
  check_locked();
  index.add({{2, {2}}});
  index.close();
  CHECK(Index::open(folder, for_writing).add(3, Doubles{3}).count == 3);
}

TEST_CASE("an export that outlives its writable handle does not hold the lock") {
  Mirror index(line, {{1, {1}}, {2, {2}}});
  index.add({{3, {3}}});
  const Items before = index.items();
  ItemReader reader = index->export_items();
  index.reopen();
  index.remove({1});
  index->compact();
  CHECK(rest_of(reader) == before);
}

TEST_CASE("a second batch is refused on the same thread, and waits on another") {
  Mirror index(line, {{1, {1}}});
  WriteBatch batch = index->batch();
  batch.add(2, Doubles{2});
  check_error([&] { index->remove(1); }, Errc::invalid_argument, "batch");
  check_error([&] { index->compact(); }, Errc::invalid_argument, "batch");
  WriteSummary later;
  std::latch started(1);
  std::jthread other([&] {
    started.count_down();
    later = index->add(2, Doubles{5});
  });
  started.wait();
  CHECK(batch.commit() == WriteSummary{.added = 1, .count = 2});
  other.join();
  CHECK(later == WriteSummary{.replaced = 1, .count = 2});
  CHECK(index->get(2) == Item{2, {5}});
}

TEST_CASE("a write that waits for another can be cancelled") {
  Mirror index(line, {{1, {1}}});
  const WriteBatch batch = index->batch();
  const auto give_up = [](const Progress&) { return false; };
  auto waiting = std::async(std::launch::async, [&] { index->remove(Ids{1}, give_up); });
  check_error([&] { waiting.get(); }, Errc::cancelled);
}

TEST_CASE("a batch may be finished on another thread") {
  Mirror index(line, {{1, {1}}});
  std::jthread([batch = index->batch()]() mutable {
    batch.add(2, Doubles{2});
    batch.commit();
  }).join();
  CHECK(index->remove(1) == WriteSummary{.removed = 1, .count = 1});
}

TEST_CASE("a reader sees one state until it refreshes") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Items items = with_long_ids(items_for(space, {.count = 3000}));
  Mirror writer(space, {}, for_writing_in_little);
  Index reader = Index::open(writer.index());
  const auto check_follows = [&](const std::function<void()>& write) {
    const Items before = writer.items();
    CHECK_FALSE(reader.refresh());
    write();
    check_holds(reader, space, before);
    CHECK(reader.refresh());
    CHECK(reader.size() == writer->size());
  };
  check_follows([&] { writer.add(slice(items, 0, 2200)); });
  check_follows([&] { writer.write({slice(items, 2200, 30), ids_of(slice(items, 0, 20))}); });
  check_follows([&] { writer.add(slice(items, 2200, 800)); });
  check_follows([&] {
    writer.remove(ids_of(slice(items, 100, 50)));
    writer->compact();
    writer.reopen();
  });
  check_holds(reader, space, writer.items());
  CHECK_FALSE(writer->refresh());
}

TEST_CASE("a reader follows an index that was built anew with other settings") {
  const TempIndex first({{1, {1, 2}}});
  Index reader = Index::open(first.index());
  Builder builder(first.index(), {}, {.force = true});
  builder.add("a", "now it holds text");
  builder.finish();
  CHECK(reader.search(Doubles{1, 2}) == Hits{{1, 0}});
  CHECK(reader.refresh());
  CHECK(reader.search("now it holds text") == Hits{{"a", 0}});
}

TEST_CASE("a refresh that fails leaves the handle as it was") {
  Mirror writer(line, {{1, {1}}});
  Index reader = Index::open(writer.index());
  writer.add({{2, {2}}});
  writer.close();
  fs::rename(writer.index(), writer.path() / "away");
  check_error([&] { reader.refresh(); }, Errc::not_found);
  CHECK(reader.search(Doubles{0}) == Hits{{1, 1}});
  fs::rename(writer.path() / "away", writer.index());
  CHECK(reader.refresh());
  CHECK(reader.size() == 2);
}

TEST_CASE("a call refreshes by itself once the refresh interval has passed") {
  Mirror writer(line, {{1, {1}}});
  const Index eager = Index::open(writer.index(), {.refresh_interval = 1ms});
  const Index patient = Index::open(writer.index(), {.refresh_interval = 24h});
  const auto add_and_wait = [&](int id) {
    writer.add({{id, {1.0 * id}}});
    std::this_thread::sleep_for(2ms);
  };
  add_and_wait(2);
  CHECK(eager.search(Doubles{2}, {.k = 1}) == Hits{{2, 0}});
  add_and_wait(3);
  CHECK(eager.contains(3));
  writer->compact();
  add_and_wait(4);
  CHECK(eager.size() == 4);
  CHECK(patient.size() == 1);
}

// Replaces the first 300 of these items, removes the next 200, and compacts.
void upset(Index& index, const Dataset& others) {
  const Ids ids = ids_of(others.items);
  index.add(others.matrix().slice(0, 300), slice(ids, 0, 300));
  index.remove(slice(ids, 300, 200));

  index.compact();
}

TEST_CASE("a streamed search keeps its state while its own thread or another writes") {
  const std::size_t number = GENERATE(range(std::size_t{0}, some_spaces().size()));
  const Settings& space = some_spaces()[number];
  CAPTURE(space);
  const Dataset data(space, with_long_ids(items_for(space)));
  const Dataset others(space, with_long_ids(items_for(space, {.count = 500, .seed = 2})));
  Mirror index(space, data.items, for_writing_in_little);
  const Matrix queries = data.matrix().slice(0, 100);
  const SearchOptions options{.k = 30};
  const std::vector<Hits> before = hits_of(index->search(queries, options));
  std::size_t parts = 0;
  std::vector<Hits> streamed;
  index->search(queries, options, [&](std::size_t /*first*/, const Results& part) {
    std::ranges::move(hits_of(part), std::back_inserter(streamed));
    if (++parts > 1) return;
    if (number % 2 == 0) return upset(*index, others);
    std::jthread([&] { upset(*index, others); }).join();
  });
  CHECK(parts > 1);
  CHECK((streamed == before));
  CHECK(index->size() == data.size() - 200);
  CHECK(index->get(data.items[0].id) == others.items[0]);
}

TEST_CASE("an export keeps its state while the index is written") {
  const Settings space = GENERATE(from_range(family_spaces()));
  CAPTURE(space);
  Mirror index(space, with_long_ids(items_for(space)));
  ItemReader begun = index->export_items();
  ItemReader waiting = index->export_items();
  Items items = begun.next();
  REQUIRE(items.size() < index->size());
  upset(*index, Dataset(space, with_long_ids(items_for(space, {.count = 500, .seed = 2}))));
  std::ranges::move(rest_of(begun), std::back_inserter(items));
  std::ranges::sort(items, {}, &Item::id);
  require_same(items, index.items());
  require_same(rest_of(waiting), index.items());
  CHECK(begun.next().empty());
}

TEST_CASE("searches go on during a compaction and a large write, and see the state before") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space, {.count = 5000});
  Mirror index(space, slice(data.items, 0, 100));
  std::size_t reports = 0;
  const auto search = [&, before = index->search(data[0])](const Progress&) {
    if (reports++ == 0) CHECK(index->search(data[0]) == before);
    return true;
  };
  index->compact({.progress = search});
  CHECK(std::exchange(reports, 0) > 0);
  index.write({data.items}, search);
  CHECK(reports > 0);
}

TEST_CASE("a reader that refreshes reads again only the pages that have changed") {
  const Items items = numbered(points_of(Shape::grid, 20'001, 6).matrix());
  Mirror writer({.dimensions = 6, .metric = Metric::euclidean, .type = ValueType::float64},
                slice(items, 0, 20'000));
  Index reader = Index::open(writer.index(), {.refresh_interval = std::chrono::hours(1)});
  const auto pages_to_see = [&](std::size_t count) {
    const Doubles low(6, -infinity);
    const Doubles high(6, infinity);
    return cost_of(reader, [&] { CHECK(reader.box(low, high).size() == count); }).pages_read;
  };
  CHECK(pages_to_see(20'000) >= reader.info().leaves);
  writer.add(slice(items, 20'000, 1));
  CHECK(reader.refresh());
  CHECK(pages_to_see(20'001) < reader.info().leaves / 3);
}

}  // namespace
}  // namespace nearstone::test
