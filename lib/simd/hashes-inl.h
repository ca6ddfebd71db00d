// Kernels on strings of bits and on sets of hashes. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

using Longs = hn::Repartition<std::uint64_t, Floats>;
inline constexpr Longs longs;

HWY_INLINE std::uint32_t ones_in(std::uint64_t word) { return __builtin_popcountll(word); }

// Elsewhere, counting the bits of a vector takes as long as counting those of its words.
inline constexpr bool counts_bits_of_vectors = HWY_TARGET == HWY_AVX3_DL;

HWY_INLINE hn::Vec<Longs> load_words(const void* from, std::size_t first) {
  return hn::BitCast(longs, hn::LoadU(octets, static_cast<const std::uint8_t*>(from) + 8 * first));
}

inline void add_marks(const std::uint8_t* marks, std::size_t count, std::uint64_t* bits) {
  for (std::size_t at = 0; at < count; at += octet_lanes) {
    std::uint8_t set[8]{};
    hn::StoreMaskBits(octets, hn::Ne(hn::LoadU(octets, marks + at), hn::Zero(octets)), set);
    bits[at / 64] |= storage::load<std::uint64_t>(set) << at % 64;
  }
}

inline BitCounts count_bits(const void* a, const void* b, std::size_t bytes) {
  BitCounts counts{0, 0};
  const auto add = [&](std::uint64_t one, std::uint64_t other) HWY_ATTR {
    counts.different += ones_in(one ^ other);
    counts.either += ones_in(one | other);
  };
  std::size_t word = 0;
  if (counts_bits_of_vectors && bytes >= octet_lanes) {
    // Each count takes one half of a lane.
    auto both = hn::Zero(longs);
    for (; word + double_lanes <= bytes / 8; word += double_lanes) {
      const auto one = load_words(a, word);
      const auto other = load_words(b, word);
      both = hn::Add(hn::Add(both, hn::PopulationCount(hn::Xor(one, other))),
                     hn::ShiftLeft<32>(hn::PopulationCount(hn::Or(one, other))));
    }
    const std::uint64_t sums = total(longs, both);
    counts = {sums & 0xFFFFFFFF, sums >> 32};
  }
  for (std::size_t i = word; i < bytes / 8; ++i)
    add(storage::load<std::uint64_t>(a, i), storage::load<std::uint64_t>(b, i));
  for (std::size_t i = bytes / 8 * 8; i < bytes; ++i)
    add(storage::load<std::uint8_t>(a, i), storage::load<std::uint8_t>(b, i));
  return counts;
}

// Lane i has the bits that differ in words i * Sum to (i + 1) * Sum. If `IsLast`, only so many
// words are `left` to read.
template <std::size_t Sum, bool IsLast>
HWY_INLINE hn::Vec<Longs> count_different(const std::uint64_t* from, std::ptrdiff_t left,
                                          hn::Vec<Longs> query) {
  if constexpr (Sum == 1) {
    const auto some =
        IsLast ? hn::MaskedLoad(hn::FirstN(longs, std::max<std::ptrdiff_t>(left, 0)), longs, from)
               : hn::LoadU(longs, from);
    return hn::PopulationCount(hn::Xor(some, query));
  } else {
    constexpr std::ptrdiff_t half = Sum / 2 * double_lanes;
    const auto low = count_different<Sum / 2, IsLast>(from, left, query);
    const auto high = count_different<Sum / 2, IsLast>(from + half, left - half, query);
    return hn::Add(hn::ConcatEven(longs, high, low), hn::ConcatOdd(longs, high, low));
  }
}

template <std::size_t Length>
HWY_INLINE std::size_t near_sketches_by_vectors(const std::uint64_t* sketches, std::size_t count,
                                                const std::uint64_t* query, std::uint32_t limit,
                                                std::uint32_t* found) {
  auto repeated = hn::Set(longs, query[0]);
  const auto word = hn::And(hn::Iota(longs, 0), hn::Set(longs, Length - 1));
#pragma GCC unroll 8
  for (std::size_t w = 1; w < Length; ++w)
    repeated = hn::IfThenElse(hn::Eq(word, hn::Set(longs, w)), hn::Set(longs, query[w]), repeated);
  std::size_t passed = 0;
  std::size_t first = 0;
  const auto step = [&](auto is_last) HWY_ATTR {
    constexpr std::ptrdiff_t half = Length * double_lanes;
    const std::uint64_t* from = sketches + first * Length;
    const auto left = static_cast<std::ptrdiff_t>((count - first) * Length);
    const auto different = hn::ConcatEven(
        ints,
        hn::BitCast(ints, count_different<Length, is_last>(from + half, left - half, repeated)),
        hn::BitCast(ints, count_different<Length, is_last>(from, left, repeated)));
    auto near = hn::Lt(different, hn::Set(ints, static_cast<std::int32_t>(limit + 1)));
    if (is_last) near = hn::And(near, hn::FirstN(ints, count - first));
    const auto entries =
        compress(ints, hn::Or(hn::ShiftLeft<16>(different), count_from(first)), near);
    hn::StoreU(hn::BitCast(words, entries), words, found + passed);
    passed += hn::CountTrue(ints, near);
  };
  for (; first + lanes <= count; first += lanes) step(std::false_type());
  if (first < count) step(std::true_type());
  return passed;
}

template <std::size_t Length = storage::max_sketch_words>
std::size_t near_sketches(const std::uint64_t* sketches, std::size_t count, std::size_t length,
                          const std::uint64_t* query, std::uint32_t limit, std::uint32_t* found) {
  if constexpr (Length > 1) {
    if (length < Length)
      return near_sketches<Length - 1>(sketches, count, length, query, limit, found);
  }
  if constexpr (counts_bits_of_vectors && double_lanes % Length == 0)
    return near_sketches_by_vectors<Length>(sketches, count, query, limit, found);
  std::uint64_t own[Length];
  std::copy_n(query, Length, own);
  std::size_t passed = 0;
#pragma GCC unroll 2
  for (std::uint32_t place = 0; place < count; ++place) {
    std::uint32_t different = 0;
#pragma GCC unroll 8
    for (std::size_t w = 0; w < Length; ++w)
      different += ones_in(sketches[place * Length + w] ^ own[w]);
    found[passed] = different << 16 | place;
    passed += different <= limit ? 1 : 0;
  }
  return passed;
}

// A vector of one array meets as many of the other, and whichever ends lower moves on.
inline std::size_t count_common(const void* a, std::size_t a_count, const void* b,
                                std::size_t b_count) {
  constexpr auto at = storage::load<std::uint64_t>;
  std::size_t common = 0;
  std::size_t i = 0;
  std::size_t j = 0;
  while (i + double_lanes <= a_count && j + double_lanes <= b_count) {
    const auto some = load_words(a, i);
    auto met = hn::Eq(some, hn::Set(longs, at(b, j)));
#pragma GCC unroll 8
    for (std::size_t lane = 1; lane < double_lanes; ++lane)
      met = hn::Or(met, hn::Eq(some, hn::Set(longs, at(b, j + lane))));
    common += hn::CountTrue(longs, met);
    const std::uint64_t a_last = at(a, i + double_lanes - 1);
    const std::uint64_t b_last = at(b, j + double_lanes - 1);
    i += double_lanes * std::size_t{a_last <= b_last};
    j += double_lanes * std::size_t{b_last <= a_last};
  }
  while (i < a_count && j < b_count) {
    const std::uint64_t one = at(a, i);
    const std::uint64_t other = at(b, j);
    common += std::size_t{one == other};
    i += std::size_t{one <= other};
    j += std::size_t{other <= one};
  }
  return common;
}

inline void min_hashes(const void* tokens, std::size_t count, const std::uint32_t* multipliers,
                       std::uint32_t* minima) {
  constexpr std::size_t vectors = 8;
  for (std::size_t first = 0; first < minima_group; first += vectors * lanes) {
    hn::Vec<Words> least[vectors];
    for (auto& some : least) some = hn::Set(words, ~std::uint32_t{0});
    for (std::size_t i = 0; i < count; ++i) {
      const auto token = hn::Set(words, storage::load<std::uint32_t>(tokens, 2 * i));
#pragma GCC unroll 8
      for (std::size_t v = 0; v < vectors; ++v)
        least[v] =
            hn::Min(least[v], hn::Mul(token, hn::LoadU(words, multipliers + first + v * lanes)));
    }
    for (std::size_t v = 0; v < vectors; ++v)
      hn::StoreU(least[v], words, minima + first + v * lanes);
  }
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
