// What a build stores, refuses and leaves behind.
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <map>

#include "tests/support/judge.h"

namespace nearstone::test {
namespace {

namespace fs = std::filesystem;

// Makes writes fail as on a full disk, once a file would grow past a size.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  sighandler_t handler_;
  rlimit before_{};
};

TEST_CASE("the stored structure of lsh can be dumped") {
  const TempIndex index({{"b\n", {1, 5}}, {"a", {2, 0.1}}}, {.kind = Kind::lsh});
  CHECK(dump_of(*index) ==
        R"(lsh learned format=1 metric=euclidean type=float32 dimensions=2 ids=string count=2
node 0: buckets 0
bucket 0: rows 0-1
refinements 0: 2 entries
row 0: "b\n"=(1,5)
row 1: "a"=(2,0.1)
)");
}

TEST_CASE("an index holds the last row of each id, also when built on disk") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const bool strings = GENERATE(false, true);
  const std::size_t dimensions = kind == Kind::lsh ? 40 : 4;
  const std::size_t rows = kind == Kind::lsh ? 70'000 : 200'000;
  const TempFolder folder;
  Builder builder(folder.index(), {.kind = kind}, {.memory = GENERATE(16U << 20, 1U << 30)});
  const Floats values = clustered(rows, dimensions, 1);
  Random random(1);
  std::map<Id, std::size_t> last_rows;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t number = random() % (3 * rows);
    const Id id = strings ? Id("é" + std::to_string(number)) : Id(number);
    builder.add(id, Matrix(values, dimensions).row(row));
    last_rows[id] = row;
  }
  const BuildSummary summary = builder.finish();
  CHECK(summary.count == last_rows.size());
  CHECK(summary.replaced == rows - last_rows.size());
  const Index index = Index::open(folder.index());
  Items expected;
  expected.reserve(last_rows.size());
  for (const auto& [id, row] : last_rows) {
    const float* first = &values[row * dimensions];
    expected.push_back({id, Doubles(first, first + dimensions)});
  }
  require_same(index.box(Doubles(dimensions, -infinity), Doubles(dimensions, infinity)), expected);
  for (std::size_t i = 0; i < expected.size(); i += 37)
    REQUIRE(index.get(expected[i].id).value() == expected[i]);
}

TEST_CASE("rows without ids are numbered from above the highest id") {
  const TempFolder folder;
  Builder builder(folder.index());
  const Floats two{1, 2};
  builder.add({two, 1});
  builder.add(10, Floats{3});
  builder.add(5, Floats{4});
  builder.add({two, 1});
  builder.add(~std::uint64_t{0}, Floats{5});
  check_error([&] { builder.add({two, 1}); }, Errc::invalid_value, "give every row an id");
  builder.finish();
  CHECK(ids_of(Index::open(folder.index()).search(Floats{0}, {.k = 6})) ==
        std::vector<Id>{0, 11, 1, 12, 10, 5});
}

TEST_CASE("bad ids and lengths are refused with their row") {
  const TempFolder folder;
  Builder builder(folder.index());
  builder.add(std::string(max_id_bytes, 'x'), Floats{1});
  const Floats one{1};
  check_error([&] { builder.add(7, one); }, Errc::invalid_value, "row 1");
  check_error([&] { builder.add("", one); }, Errc::invalid_value, "empty");
  check_error([&] { builder.add("caf\xe9", one); }, Errc::invalid_value, "UTF-8");
  check_error([&] { builder.add(std::string(max_id_bytes + 1, 'x'), one); }, Errc::invalid_value,
              "1024");
  check_error([&] { builder.add({one, 1}); }, Errc::invalid_value, "no id");
  check_error(
      [&] {
        builder.add({one, 1}, std::vector<Id>{"a", "b"});
      },
      Errc::invalid_argument, "2 ids");
  check_error([&] { builder.add("a", Floats{1, 2}); }, Errc::dimension_mismatch, "row 1");
  CHECK(builder.finish().count == 1);
  check_error([&] { builder.finish(); }, Errc::invalid_argument, "finished");
}

TEST_CASE("a value that the stored type cannot hold is refused") {
  const auto [type, value] =
      GENERATE(std::pair(ValueType::uint8, 256.0), std::pair(ValueType::uint8, -1.0),
               std::pair(ValueType::int8, 0.5), std::pair(ValueType::float16, 70000.0),
               std::pair(ValueType::float32, 1e39));
  const Settings settings{.type = type};
  const std::vector<Item> items{{1, {0, value}}};
  check_error([&] { TempIndex(items, settings).reopen(); }, Errc::invalid_value, "cannot hold");
}

TEST_CASE("vectors keep the type that they arrive in") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const std::vector halves{Float16{0x3c00}, Float16{0x0001}, Float16{0xfbff}};
  const TempIndex index({halves, 3}, {.kind = kind});
  CHECK(index->info().type == ValueType::float16);
  CHECK(index->get(0)->vector == std::vector<double>{1, 0x1p-24, -65504});
  const std::vector<std::int8_t> bytes{-128, 127};
  const std::vector<std::uint8_t> pixels{0, 255};
  const auto type_of = [&](Vector row) {
    return TempIndex(Matrix(row), {.kind = kind})->info().type;
  };
  CHECK(type_of(bytes) == ValueType::int8);
  CHECK(type_of(pixels) == ValueType::uint8);
  CHECK(type_of(Floats{1, 2}) == ValueType::float32);
  CHECK(type_of(Doubles{1, 2}) == (kind == Kind::lsh ? ValueType::float32 : ValueType::float64));
}

TEST_CASE("settings that cannot work are refused before anything is made") {
  const TempFolder folder;
  const auto start = [&](const Settings& settings, std::size_t memory = default_memory) {
    return [&, settings, memory] {
      const Builder builder(folder.index(), settings, {.memory = memory});
    };
  };
  check_error(start({.dimensions = 0}), Errc::invalid_argument, "1 to 16384");
  check_error(start({.dimensions = max_dimensions + 1}), Errc::invalid_argument, "16385");
  check_error(start({.type = ValueType::float64, .kind = Kind::lsh}), Errc::invalid_argument,
              "float32");
  check_error(start({}, 1U << 20), Errc::memory_too_small, "16MiB");
  check_error(start({.dimensions = max_dimensions}, 16U << 20), Errc::memory_too_small, "33MiB");
  check_error([&] { Builder(folder.index()).finish(); }, Errc::invalid_argument, "dimensions");
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("an index is replaced only by force, and its readers carry on") {
  TempIndex index({{1, {3, 4}}}, {.metric = Metric::dot, .mapping = "kept"});
  check_error([&] { const Builder builder(index.index()); }, Errc::already_exists, "force");
  index.reopen();
  CHECK(index->info().metric == Metric::dot);
  CHECK(index->info().mapping == "kept");

  Builder builder(index.index(), {}, {.force = true});
  check_error([&] { const Builder other(index.index() / ".", {}, {.force = true}); }, Errc::locked);
  builder.add(2, Floats{1});
  builder.finish();
  CHECK(index->search(Floats{1, 0}) == Hits{{1, -3}});
  index.reopen();
  CHECK(index->search(Floats{1}) == Hits{{2, 0}});
}

TEST_CASE("a folder that is no index is never overwritten") {
  const TempFolder folder;
  std::ofstream(folder.path() / "notes.txt") << "mine";
  check_error([&] { const Builder builder(folder.path(), {}, {.force = true}); },
              Errc::not_an_index);
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
  check_error([&] { Index::open(folder.path()); }, Errc::not_an_index, folder.path());
  check_error([&] { Index::open(folder.index()); }, Errc::not_found, folder.index());
}

TEST_CASE("a build that is cancelled at any point leaves nothing behind") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(5000, 8, 1);
  const TempFolder folder;
  for (std::size_t calls = 1;; calls += 1 + calls / 2) {
    std::size_t left = calls;
    try {
      Builder builder(folder.path() / "new" / "index", {.kind = kind},
                      {.progress = [&](const Progress&) { return --left > 0; }});
      builder.add({values, 8});
      builder.finish();
      CHECK(calls > (kind == Kind::lsh ? 100 : 1));
      return;
    } catch (const Error& error) {
      REQUIRE(error.code() == Errc::cancelled);
      REQUIRE(fs::is_empty(folder.path()));
    }
  }
}

TEST_CASE("a build whose writes fail names the cause, and leaves the old index as it was") {
  const Kind kind = GENERATE(from_range(kinds));
  CAPTURE(kind);
  const Floats values = clustered(50'000, 64, 1);
  TempIndex index({{1, {3, 4}}});
  const rlim_t limit = GENERATE(0, 2000, 100'000, 5'000'000);
  const Error error = error_of([&, memory = GENERATE(16U << 20, 1U << 30)] {
    const FileSizeLimit guard(limit);
    Builder builder(index.index(), {.kind = kind}, {.memory = memory, .force = true});
    builder.add({values, 64});
    builder.finish();
  });
  CAPTURE(limit, error.what());
  CHECK(error.code() == Errc::io);
  CHECK(std::string(error.what()).find("File too large") != std::string::npos);
  CHECK(std::distance(fs::directory_iterator(index.index()), {}) == 3);
  index.reopen();
  CHECK(index->search(Floats{0, 0}) == Hits{{1, 5}});
}

TEST_CASE("the number of threads does not change an lsh index") {
  const Floats values = clustered(9000, 8, 1);
  CHECK(dump_of(*TempIndex({values, 8}, {.kind = Kind::lsh}, {}, {.threads = 1})) ==
        dump_of(*TempIndex({values, 8}, {.kind = Kind::lsh}, {}, {.threads = 4})));
}

}  // namespace
}  // namespace nearstone::test
