// Scans sketches by byte-shuffle lookups, after André, Kermarrec and Le Scouarnec (Quick ADC,
// 2017). Part of kernels.cc.
//
// A level t, from 0 to 15, is a byte's top four bits and stands for 16 * (t - 7.5). A dimension
// adds t where its bit is set and 15 - t where not, which is its signed share plus 7.5. A table
// holds the sums of four dimensions for their 16 patterns of bits, so four lookups fit in a byte.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

// For each of a table's four dimensions and each lane of four tables: where its level is, and what
// turns that into its share.
struct TablePatterns {
  constexpr TablePatterns() {
    for (std::size_t bit = 0; bit < 4; ++bit) {
      for (std::size_t lane = 0; lane < 64; ++lane) {
        places[bit][lane] = lane / 16 * 4 + bit;
        flips[bit][lane] = (lane >> bit & 1) != 0 ? 8 : 7;  // Also undoes the byte's sign bit.
      }
    }
  }
  std::uint8_t places[4][64]{};
  std::uint8_t flips[4][64]{};
};
inline constexpr TablePatterns patterns;

inline void make_tables(const std::int8_t* bytes, std::size_t padded, std::uint8_t* tables) {
  for (std::size_t half = 0; half < 2; ++half, bytes += rounded_bytes(padded) / 2) {
    for (std::size_t i = 0; i < padded / 2; i += 16, tables += 64) {
      const auto levels =
          high_nibbles(hn::LoadDup128(octets, reinterpret_cast<const std::uint8_t*>(bytes + i)));
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < 64; lane += octet_lanes) {
        auto sums = hn::Zero(octets);
#pragma GCC unroll 4
        for (std::size_t bit = 0; bit < 4; ++bit) {
          const auto level =
              hn::TableLookupBytes(levels, hn::LoadU(octets, patterns.places[bit] + lane));
          sums = hn::Add(sums, hn::Xor(level, hn::LoadU(octets, patterns.flips[bit] + lane)));
        }
        hn::StoreU(sums, octets, tables + lane);
      }
    }
  }
}

HWY_INLINE OctetVector look_up(const std::uint8_t* run, const std::uint8_t* tables) {
  const auto bits = hn::LoadU(octets, run);
  return hn::Add(hn::TableLookupBytes(hn::LoadDup128(octets, tables), low_nibbles(bits)),
                 hn::TableLookupBytes(hn::LoadDup128(octets, tables + 16), high_nibbles(bits)));
}

// Turns sums into ranges, and notes which pass. They arrive as a vector of even entries and then
// one of odd entries, and are numbered in that order until the few that pass are written out.
class SketchFilter {
 public:
  // NOLINTNEXTLINE(*-member-init): the arrays are written before they are read.
  SketchFilter(const storage::BucketPage& bucket, const SketchScan& scan)
      : offsets_(reinterpret_cast<const std::uint8_t*>(bucket.offsets.data())),
        gains_(reinterpret_cast<const std::uint8_t*>(bucket.gains.data())),
        scan_(scan) {}

  template <bool Odd, class Sums>
  HWY_INLINE void take(std::size_t first, Sums sums, std::size_t& found) {
    const auto slope = hn::MulAdd(hn::ConvertTo(floats, hn::PromoteTo(ints, sums)),
                                  hn::Set(floats, 16 * scan_.step), hn::Set(floats, scan_.below));
    const auto lowest =
        hn::NegMulAdd(factors<Odd>(gains_, first), slope,
                      hn::Add(factors<Odd>(offsets_, first), hn::Set(floats, scan_.base)));
    const auto passes = hn::RebindMask(ints, hn::Le(lowest, hn::Set(floats, scan_.threshold)));
    const std::size_t number = first + (Odd ? lanes : 0);
    hn::StoreU(lowest, floats, lowest_ + number);
    const auto numbers =
        hn::Add(hn::Iota(ints, 0), hn::Set(ints, static_cast<std::int32_t>(number)));
    hn::StoreU(compress(ints, numbers, passes), ints, numbers_ + found);
    found += hn::CountTrue(ints, passes);
  }

  HWY_INLINE std::size_t write(const storage::BucketPage& bucket, std::size_t found,
                               Passed passed) const {
    const std::uint16_t* gains = bucket.gains.data();
    const std::uint32_t count = bucket.count;
    const float width = scan_.below + scan_.above;
    std::size_t written = 0;
    for (const std::uint32_t number : std::span(numbers_, found)) {
      const std::uint32_t entry =
          number / (2 * lanes) * (2 * lanes) + number % lanes * 2 + number / lanes % 2;
      passed.entries[written] = entry;
      passed.lowest[written] = lowest_[number];
      passed.highest[written] =
          lowest_[number] + width * std::bit_cast<float>(std::uint32_t{gains[entry]} << 16);
      written += entry < count ? 1 : 0;
    }
    return written;
  }

 private:
  template <bool Odd>
  static HWY_INLINE FloatVector factors(const std::uint8_t* halves, std::size_t first) {
    const auto pairs = hn::BitCast(words, hn::LoadU(octets, halves + 2 * first));
    return hn::BitCast(floats,
                       Odd ? hn::And(pairs, hn::Set(words, 0xffff0000)) : hn::ShiftLeft<16>(pairs));
  }

  const std::uint8_t* offsets_;
  const std::uint8_t* gains_;
  SketchScan scan_;
  alignas(64) float lowest_[storage::max_page_entries];
  std::int32_t numbers_[storage::max_page_entries + lanes];
};

inline std::size_t scan_sketches(const storage::BucketPage& bucket, const SketchScan& scan,
                                 const Passed& passed) {
  const std::size_t count = bucket.count;
  const std::size_t runs = bucket.centre.size() / 8;
  const hn::RebindToSigned<Shorts> products;
  const hn::Half<decltype(products)> half;
  const auto bias = hn::Set(shorts, static_cast<std::uint16_t>(runs * 60));
  // Prefetches are spread over the scan, since a processor has room for only a few at a time.
  const char* ahead =
      scan.ahead.empty() ? reinterpret_cast<const char*>(scan.tables) : scan.ahead.data();
  const char* const end = ahead + scan.ahead.size();
  const std::uint8_t* const tables = scan.tables;
  SketchFilter filter(bucket, scan);
  std::size_t found = 0;
  for (std::size_t first = 0; first < count; first += octet_lanes) {
    const auto [start, width] = storage::place_of_sketch(first, count, runs);
    const std::uint8_t* run = bucket.sketches.data() + start;
    // Sums wrap around, which cancels out. `both` has the odd entries in its high bytes.
    auto both = hn::Zero(shorts);
    auto odd = both;
    for (std::size_t i = 0; i < runs; i += 2, run += 2 * width) {
#pragma GCC unroll 3
      for (std::size_t line = 0; line < 3 * octet_lanes; line += 64)
        __builtin_prefetch(ahead + line);
      ahead = std::min(ahead + 3 * octet_lanes, end);
      const auto sums = hn::BitCast(shorts, hn::Add(look_up(run, tables + 32 * i),
                                                    look_up(run + width, tables + 32 * i + 32)));
      both = hn::Add(both, sums);
      odd = hn::Add(odd, hn::ShiftRight<8>(sums));
    }
    const auto evens = hn::BitCast(products, hn::Sub(hn::Sub(both, hn::ShiftLeft<8>(odd)), bias));
    const auto odds = hn::BitCast(products, hn::Sub(odd, bias));
    filter.take<false>(first, hn::LowerHalf(half, evens), found);
    filter.take<true>(first, hn::LowerHalf(half, odds), found);
    if (first + 2 * lanes < count) {
      filter.take<false>(first + 2 * lanes, hn::UpperHalf(half, evens), found);
      filter.take<true>(first + 2 * lanes, hn::UpperHalf(half, odds), found);
    }
  }
  for (; ahead < end; ahead += 64) __builtin_prefetch(ahead);
  return filter.write(bucket, found, passed);
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
