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

// Turns the sums of every other entry into estimates, and keeps those that pass.
class SketchFilter {
 public:
  SketchFilter(const storage::BucketPage& bucket, const SketchScan& scan, Passed& passed)
      : offsets_(reinterpret_cast<const std::uint8_t*>(bucket.offsets.data())),
        gains_(reinterpret_cast<const std::uint8_t*>(bucket.gains.data())),
        count_(static_cast<std::int32_t>(bucket.count)),
        scan_(scan),
        passed_(&passed) {}

  template <bool Odd, class Sums>
  HWY_INLINE void take(std::size_t first, Sums sums) {
    const auto product = hn::Mul(hn::ConvertTo(floats, hn::PromoteTo(ints, sums)),
                                 hn::Set(floats, 16 * scan_.step));
    const auto gain = factors<Odd>(gains_, first);
    const auto estimate = hn::NegMulAdd(
        gain, product, hn::Add(factors<Odd>(offsets_, first), hn::Set(floats, scan_.base)));
    const auto lowest = hn::NegMulAdd(gain, hn::Set(floats, scan_.allowance), estimate);
    const auto entries = hn::Add(hn::ShiftLeft<1>(hn::Iota(ints, 0)),
                                 hn::Set(ints, static_cast<std::int32_t>(first + Odd)));
    const auto passes = hn::And(hn::Le(lowest, hn::Set(floats, scan_.threshold)),
                                hn::RebindMask(floats, hn::Lt(entries, hn::Set(ints, count_))));
    hn::StoreU(hn::Compress(estimate, passes), floats, passed_->estimates.data() + found_);
    hn::StoreU(hn::Compress(entries, hn::RebindMask(ints, passes)), ints,
               passed_->entries.data() + found_);
    found_ += hn::CountTrue(floats, passes);
  }

  [[nodiscard]] std::size_t found() const { return found_; }

 private:
  template <bool Odd>
  static HWY_INLINE FloatVector factors(const std::uint8_t* halves, std::size_t first) {
    const auto pairs = hn::BitCast(words, hn::LoadU(octets, halves + 2 * first));
    return hn::BitCast(floats,
                       Odd ? hn::And(pairs, hn::Set(words, 0xffff0000)) : hn::ShiftLeft<16>(pairs));
  }

  const std::uint8_t* offsets_;
  const std::uint8_t* gains_;
  std::int32_t count_;
  SketchScan scan_;
  Passed* passed_;
  std::size_t found_ = 0;
};

inline std::size_t scan_sketches(const storage::BucketPage& bucket, const SketchScan& scan,
                                 Passed& passed) {
  const std::size_t count = bucket.count;
  const std::size_t runs = bucket.centre.size() / 8;
  const hn::RebindToSigned<Shorts> products;
  const hn::Half<decltype(products)> half;
  const auto bias = hn::Set(shorts, static_cast<std::uint16_t>(runs * 60));
  // The prefetches are spread evenly, since a processor has room for only a few at a time.
  const char* ahead = scan.ahead.data();
  const auto steps = static_cast<std::uint32_t>((count + octet_lanes - 1) / octet_lanes * runs / 2);
  const std::size_t stride = (static_cast<std::uint32_t>(scan.ahead.size()) + steps - 1) / steps;
  SketchFilter filter(bucket, scan, passed);
  for (std::size_t first = 0; first < count; first += octet_lanes) {
    const std::size_t block = first / storage::sketch_block * storage::sketch_block;
    const std::size_t width = std::min(storage::sketch_block, storage::padded_entries(count) - block);
    const std::uint8_t* run = bucket.sketches.data() + block * runs + (first - block);
    // Sums wrap around, which cancels out. `both` has the odd entries in its high bytes.
    auto both = hn::Zero(shorts);
    auto odd = both;
    for (std::size_t i = 0; i < runs; i += 2, run += 2 * width) {
      for (std::size_t line = 0; line < stride; line += 64) __builtin_prefetch(ahead + line);
      ahead += stride;
      const auto sums = hn::BitCast(shorts, hn::Add(look_up(run, scan.tables + 32 * i),
                                                    look_up(run + width, scan.tables + 32 * i + 32)));
      both = hn::Add(both, sums);
      odd = hn::Add(odd, hn::ShiftRight<8>(sums));
    }
    const auto evens = hn::BitCast(products, hn::Sub(hn::Sub(both, hn::ShiftLeft<8>(odd)), bias));
    const auto odds = hn::BitCast(products, hn::Sub(odd, bias));
    filter.take<false>(first, hn::LowerHalf(half, evens));
    filter.take<true>(first, hn::LowerHalf(half, odds));
    if (first + 2 * lanes < count) {
      filter.take<false>(first + 2 * lanes, hn::UpperHalf(half, evens));
      filter.take<true>(first + 2 * lanes, hn::UpperHalf(half, odds));
    }
  }
  return filter.found();
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
