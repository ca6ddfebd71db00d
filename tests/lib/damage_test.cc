// Damaged files give an error or the right answer, never a wrong one.
#include <fstream>
#include <sstream>

#include "tests/support/spaces.h"

namespace nearstone::test {
namespace {

namespace fs = std::filesystem;

void flip_byte(const fs::path& path, std::uintmax_t offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(static_cast<std::streamoff>(offset)).get();
  file.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(byte ^ 0x10));
}

TEST_CASE("a flipped byte, a cut or a missing file never gives a wrong answer") {
  const Settings space = GENERATE(from_range(some_spaces()));
  CAPTURE(space);
  const Dataset data = dataset_of(space);
  const Matrix queries = data.matrix().slice(0, 200);
  const TempIndex index = data.index();
  const double radius = radius_for(*index, queries, 2);
  const Floats min(space.dimensions.value_or(0), -1);
  const Floats max(min.size(), 9);
  const auto answers_of = [&](const Index& handle) {
    return std::tuple(hits_of(handle.search(queries, {.k = 3})),
                      is_dense(*space.type) ? handle.box(min, max) : Items{},
                      handle.count(queries.row(0), {.radius = 9}), handle.get(data.items[7].id),
                      handle.dedup({.radius = radius}));
  };
  const auto expected = answers_of(*index);
  const fs::path copy = index.path() / "copy";
  Random random(1);
  std::size_t noticed = 0;
  for (const fs::path& original : fs::recursive_directory_iterator(index.index())) {
    if (!fs::is_regular_file(original) || fs::is_empty(original)) continue;
    for (int attempt = 0; attempt < 8; ++attempt) {
      fs::remove_all(copy);
      fs::copy(index.index(), copy, fs::copy_options::recursive);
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
  CHECK(fs::exists(index.index() / "generation-1"));
}

}  // namespace
}  // namespace nearstone::test
