// Holds the kernels on bits and on hashes to plain loops, on every instruction set.
#include <algorithm>
#include <bitset>

#include "storage/table_pages.h"
#include "tests/support/targets.h"

namespace nearstone::test {
namespace {

using Words = std::vector<std::uint64_t>;

// The words begin at its second byte, and end where its memory does.
std::vector<char> out_of_line(const Words& words) {
  std::vector<char> bytes(1 + 8 * words.size());
  std::ranges::copy(storage::bytes_of(words.data(), words.size()), bytes.begin() + 1);
  return bytes;
}

TEST_CASE("bits are counted at every length") {
  on_every_target([](const simd::Kernels& kernels, Random& random) {
    for (std::size_t size = 1; size <= 260; ++size) {
      const auto a = random_bytes(size + 1, random);
      const auto b = random_bytes(size + 3, random);
      std::size_t different = 0;
      std::size_t either = 0;
      for (std::size_t i = 0; i < size; ++i) {
        different += std::bitset<8>(a[i + 1] ^ b[i + 3]).count();
        either += std::bitset<8>(a[i + 1] | b[i + 3]).count();
      }
      const simd::BitCounts counts = kernels.count_bits(&a[1], &b[3], size);
      REQUIRE(std::pair(counts.different, counts.either) == std::pair(different, either));
    }
  });
}

TEST_CASE("the sketches within a limit are found, with their distances and places") {
  on_every_target([](const simd::Kernels& kernels, Random& random) {
    for (std::size_t words = 1; words <= storage::max_sketch_words; ++words) {
      for (const std::uint32_t count : {0, 1, 3, 7, 8, 9, 31, 33, 256}) {
        Words sketches(count * words);
        Words query(words);
        std::ranges::generate(sketches, std::ref(random));
        std::ranges::generate(query, std::ref(random));
        if (count > 0) std::ranges::copy(query, &sketches[(count - 1) * words]);
        for (const std::size_t limit : {std::size_t{0}, 32 * words, 64 * words}) {
          std::vector<std::uint32_t> expected;
          for (std::uint32_t place = 0; place < count; ++place) {
            std::uint32_t apart = 0;
            for (std::size_t w = 0; w < words; ++w)
              apart += std::bitset<64>(sketches[place * words + w] ^ query[w]).count();
            if (apart <= limit) expected.push_back(apart << 16 | place);
          }
          std::vector<std::uint32_t> found(storage::max_table_entries);
          found.resize(kernels.near_sketches(sketches.data(), count, words, query.data(), limit,
                                             found.data()));
          REQUIRE(found == expected);
        }
      }
    }
  });
}

TEST_CASE("the common numbers of two arrays are counted, however they interleave") {
  on_every_target([](const simd::Kernels& kernels, Random& random) {
    for (int trial = 0; trial < 1000; ++trial) {
      const std::array shares{1.2 * uniform(random), 1.2 * uniform(random)};
      const std::uint64_t count = random() % 100;
      // Some steps leave the low half alike, and some cross the sign bit.
      const std::uint64_t step = std::array{1ULL, 1ULL << 32, ~0ULL / 100}.at(trial % 3);
      std::array<Words, 2> sets;
      std::size_t common = 0;
      for (std::uint64_t i = 0; i < count; ++i) {
        const std::array is_in{uniform(random) < shares[0], uniform(random) < shares[1]};
        for (const int side : {0, 1}) {
          if (is_in.at(side)) sets.at(side).push_back(i * step);
        }
        common += is_in[0] && is_in[1] ? 1 : 0;
      }
      REQUIRE(kernels.count_common(out_of_line(sets[0]).data() + 1, sets[0].size(),
                                   out_of_line(sets[1]).data() + 1, sets[1].size()) == common);
    }
  });
}

TEST_CASE("each multiplier gets its least product with a token") {
  on_every_target([](const simd::Kernels& kernels, Random& random) {
    for (const std::size_t count : {0, 1, 2, 3, 17, 300}) {
      Words tokens(count);
      std::ranges::generate(tokens, std::ref(random));
      std::vector<std::uint32_t> multipliers(simd::minima_group);
      std::vector<std::uint32_t> expected;
      for (std::uint32_t& multiplier : multipliers) {
        multiplier = random() | 1;
        expected.push_back(UINT32_MAX);
        for (const std::uint64_t token : tokens)
          expected.back() = std::min<std::uint32_t>(expected.back(), token * multiplier);
      }
      std::vector<std::uint32_t> minima(simd::minima_group);
      kernels.min_hashes(out_of_line(tokens).data() + 1, count, multipliers.data(), minima.data());
      REQUIRE(minima == expected);
    }
  });
}

}  // namespace
}  // namespace nearstone::test
