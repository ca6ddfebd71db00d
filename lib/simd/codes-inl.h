// Kernels that round vectors to codes and multiply codes. They expect rotated vectors, whose
// coordinates are close to normally distributed. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

// Divisors below this are raised to it, so that the quotient is finite.
inline constexpr float least_divisor = 1e-30F;

HWY_INLINE FloatVector difference_at(const float* a, const float* b, std::size_t at) {
  return hn::Sub(hn::LoadU(floats, a + at), hn::LoadU(floats, b + at));
}

// In all lanes.
HWY_INLINE FloatVector squared_difference(const float* a, const float* b, std::size_t padded) {
  auto even = hn::Zero(floats);
  auto odd = even;
  for (std::size_t i = 0; i < padded; i += 2 * lanes) {
    const auto first = difference_at(a, b, i);
    const auto second = difference_at(a, b, i + lanes);
    even = hn::MulAdd(first, first, even);
    odd = hn::MulAdd(second, second, odd);
  }
  return hn::SumOfLanes(floats, hn::Add(even, odd));
}

inline Encoded encode(const float* point, const float* centre, std::size_t padded,
                      std::uint8_t* sketch, std::uint8_t* code) {
  const float squared_length = hn::GetLane(squared_difference(point, centre, padded));
  // The step that gives 16 even levels their least error on a normal distribution (Max, 1960).
  const float step = 0.335F * std::sqrt(squared_length / static_cast<float>(padded));
  const auto per_step = hn::Set(floats, 1 / std::max(step, least_divisor));
  const auto middle = hn::Set(floats, 7.5F);
  const hn::Rebind<std::uint8_t, Ints> narrow;
  std::uint8_t levels[max_dimensions];
  auto with_sketch = hn::Zero(floats);
  auto with_code = with_sketch;
  for (std::size_t i = 0; i < padded; i += lanes) {
    const auto residual = difference_at(point, centre, i);
    const auto level = hn::NearestInt(hn::Min(
        hn::Max(hn::MulAdd(residual, per_step, middle), hn::Zero(floats)), hn::Set(floats, 15)));
    hn::StoreU(hn::DemoteTo(narrow, level), narrow, levels + i);
    with_sketch = hn::Add(with_sketch, hn::Abs(residual));
    with_code = hn::MulAdd(hn::Sub(hn::ConvertTo(floats, level), middle), residual, with_code);
  }
  const hn::Full128<std::uint8_t> block;
  for (std::size_t i = 0; i < padded; i += 16) {
    std::uint8_t bits[8];
    hn::StoreMaskBits(block, hn::TestBit(hn::LoadU(block, levels + i), hn::Set(block, 8)), bits);
    std::memcpy(sketch + i / 8, bits, 2);
  }
  for (std::size_t i = 0; i < padded / 2; i += 16) {
    const auto high = hn::ShiftLeft<4>(hn::LoadU(block, levels + padded / 2 + i));
    hn::StoreU(hn::Or(hn::LoadU(block, levels + i), high), block, code + i);
  }
  return {squared_length, total(floats, with_sketch), total(floats, with_code)};
}

inline Rounded round_difference(const float* point, const float* centre, std::size_t padded,
                                std::int8_t* bytes) {
  const auto squared_length = squared_difference(point, centre, padded);
  // The bytes span this many standard deviations each way. The coarser steps of long vectors keep
  // any product with a sketch within 16 bits. The step need not be precise, only soon known.
  const float span = padded <= 8192 ? 4 : 6;
  const auto per_step = hn::Mul(
      hn::ApproximateReciprocalSqrt(hn::Max(squared_length, hn::Set(floats, least_divisor))),
      hn::Set(floats, 128 / span * std::sqrt(static_cast<float>(padded))));
  const hn::Rebind<std::int8_t, Ints> narrow;
  auto sum = hn::Zero(ints);
  for (std::size_t half = 0; half < 2; ++half, bytes += rounded_bytes(padded) / 2) {
    for (std::size_t i = 0; i < padded / 2; i += lanes) {
      const auto scaled = hn::Mul(difference_at(point, centre, half * padded / 2 + i), per_step);
      const auto level =
          hn::NearestInt(hn::Min(hn::Max(scaled, hn::Set(floats, -128)), hn::Set(floats, 127)));
      hn::StoreU(hn::DemoteTo(narrow, level), narrow, bytes + i);
      sum = hn::Add(sum, level);
    }
  }
  return {hn::GetLane(squared_length), 1 / hn::GetLane(per_step), total(ints, sum)};
}

// Adds to each lane the products of its four nibbles with four signed bytes. Highway 1.0.3 has no
// such operation.
HWY_INLINE IntVector add_products(IntVector sums, OctetVector nibbles, const std::int8_t* bytes) {
  const auto factors = hn::LoadU(hn::RebindToSigned<Octets>(), bytes);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  // This target requires the instruction, but Highway 1.0.3 does not enable its intrinsic.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(nibbles.raw), "vm"(factors.raw));
  return sums;
#elif HWY_TARGET == HWY_AVX3
  const auto pairs = _mm512_maddubs_epi16(nibbles.raw, factors.raw);
  return hn::Add(sums, IntVector{_mm512_madd_epi16(pairs, _mm512_set1_epi16(1))});
#elif HWY_TARGET == HWY_AVX2
  const auto pairs = _mm256_maddubs_epi16(nibbles.raw, factors.raw);
  return hn::Add(sums, IntVector{_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))});
#else
  const hn::RebindToSigned<Shorts> halves;
  const auto a = hn::BitCast(halves, nibbles);
  const auto b = hn::BitCast(halves, factors);
  const auto low = hn::Mul(hn::And(a, hn::Set(halves, 15)), hn::ShiftRight<8>(hn::ShiftLeft<8>(b)));
  const auto high = hn::Mul(hn::ShiftRight<8>(a), hn::ShiftRight<8>(b));
  const auto pairs = hn::BitCast(ints, hn::Add(low, high));
  return hn::Add(sums,
                 hn::Add(hn::ShiftRight<16>(pairs), hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs))));
#endif
}

template <class Tag>
HWY_INLINE void store_sum_of_blocks(Tag tag, hn::Vec<Tag> values, std::int32_t* sums) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    hn::StoreU(values, tag, sums);
  } else {
    const hn::Half<Tag> half;
    store_sum_of_blocks(half, hn::Add(hn::LowerHalf(half, values), hn::UpperHalf(half, values)),
                        sums);
  }
}

HWY_INLINE IntVector fold_pair(IntVector a, IntVector b) {
  return hn::Add(hn::InterleaveLower(ints, a, b), hn::InterleaveUpper(ints, a, b));
}

// Four at a time, since they can share the work of adding up their lanes.
HWY_INLINE void multiply_four(const std::array<const std::uint8_t*, 4>& codes,
                              const std::array<const std::int8_t*, 4>& bytes, std::size_t padded,
                              std::int32_t* sums) {
  IntVector partial[4] = {hn::Zero(ints), hn::Zero(ints), hn::Zero(ints), hn::Zero(ints)};
  const std::size_t second_half = rounded_bytes(padded) / 2;
  for (std::size_t i = 0; i < padded / 2; i += octet_lanes) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < 4; ++j) {
      const auto code = hn::LoadU(octets, codes[j] + i);
      partial[j] = add_products(partial[j], low_nibbles(code), bytes[j] + i);
      partial[j] = add_products(partial[j], high_nibbles(code), bytes[j] + second_half + i);
    }
  }
  store_sum_of_blocks(
      ints, fold_pair(fold_pair(partial[0], partial[2]), fold_pair(partial[1], partial[3])), sums);
}

inline void multiply_codes(const std::uint8_t* codes, const std::int8_t* bytes, std::size_t count,
                           std::size_t padded, std::int32_t* sums) {
  const std::size_t size = padded / 2;
  const std::uint8_t* last = codes + (count - 1) * size;
  for (std::size_t i = 0; i < count; i += 4, codes += 4 * size) {
    multiply_four({codes, std::min(codes + size, last), std::min(codes + 2 * size, last),
                   std::min(codes + 3 * size, last)},
                  {bytes, bytes, bytes, bytes}, padded, sums + i);
  }
}

inline void multiply_scattered_codes(const std::uint8_t* const* codes,
                                     const std::int8_t* const* bytes, std::size_t count,
                                     std::size_t padded, std::int32_t* sums) {
  for (std::size_t a = 0; a < count; a += 4) {
    const std::size_t b = std::min(a + 1, count - 1);
    const std::size_t c = std::min(a + 2, count - 1);
    const std::size_t d = std::min(a + 3, count - 1);
    multiply_four({codes[a], codes[b], codes[c], codes[d]},
                  {bytes[a], bytes[b], bytes[c], bytes[d]}, padded, sums + a);
  }
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
