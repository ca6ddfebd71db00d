// Gives libFuzzer the target that the first argument names, and seeds for it.

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/fuzz/target.h"

namespace nearstone::fuzz {
namespace {

constexpr std::array targets{&filters, &timestamps, &records, &arrays, &pages, &patches, &meta};
const Target* chosen = nullptr;

// libFuzzer passes over an argument that begins with two hyphens.
void choose(std::span<char*> words) {
  std::string names;
  for (const Target* target : targets) {
    if (words.size() > 2 && words[1] == fmt::format("--{}", target->name)) chosen = target;
    names += fmt::format(" {}", target->name);
  }
  if (chosen != nullptr) return;
  fmt::print(stderr,
             "usage: nearstone_fuzz --NAME (CORPUS_FOLDER | FILE...) [OPTION_OF_LIBFUZZER...]\n"
             "NAME is one of:{}\nIt keeps small indexes in the current folder.\n",
             names);
  std::exit(2);
}

void sow(const Seeds& seeds, const std::filesystem::path& corpus) {
  require(!seeds.empty());
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    std::ofstream file(corpus / fmt::format("seed-{}", i), std::ios::binary);
    require((file << seeds[i]).flush().good());
  }
}

}  // namespace

void require(bool holds, std::source_location place) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: this does not hold\n", place.file_name(), place.line());
  std::abort();
}

unsigned char take_byte(Bytes& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<unsigned char>(input[0]);
  input.remove_prefix(1);
  return byte;
}

}  // namespace nearstone::fuzz

// NOLINTNEXTLINE(readability-non-const-parameter)
extern "C" [[gnu::visibility("default")]] int LLVMFuzzerInitialize(int* count, char*** words) {
  using namespace nearstone::fuzz;
  choose(std::span(*words, *count));
  // Also for a replay, since making them builds the indexes, which takes longer than a run may.
  const Seeds seeds = chosen->seeds();
  if (std::filesystem::is_directory((*words)[2])) sow(seeds, (*words)[2]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  nearstone::fuzz::chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
