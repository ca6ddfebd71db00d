// Linear algebra on float32 points. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

inline float dot(const float* a, const float* b, std::size_t padded) {
  auto even = hn::Zero(floats);
  auto odd = even;
  for (std::size_t i = 0; i < padded; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(floats, a + i), hn::LoadU(floats, b + i), even);
    odd = hn::MulAdd(hn::LoadU(floats, a + i + lanes), hn::LoadU(floats, b + i + lanes), odd);
  }
  return total(floats, hn::Add(even, odd));
}

inline void accumulate(float* sum, const float* point, std::size_t padded) {
  for (std::size_t i = 0; i < padded; i += lanes) {
    hn::StoreU(hn::Add(hn::LoadU(floats, sum + i), hn::LoadU(floats, point + i)), floats, sum + i);
  }
}

// Replaces `count` pairs, `count` apart, with their sums and differences times `factor`.
HWY_INLINE void butterflies(float* values, std::size_t count, float factor) {
  for (std::size_t i = 0; i < count; i += lanes) {
    const auto a = hn::Mul(hn::LoadU(floats, values + i), hn::Set(floats, factor));
    const auto b = hn::Mul(hn::LoadU(floats, values + i + count), hn::Set(floats, factor));
    hn::StoreU(hn::Add(a, b), floats, values + i);
    hn::StoreU(hn::Sub(a, b), floats, values + i + count);
  }
}

// The butterflies whose pairs lie within one vector.
template <int Distance = 1>
HWY_INLINE FloatVector butterflies_within(FloatVector values) {
  if constexpr (Distance == lanes) {
    return values;
  } else {
    const auto lane = hn::Iota(ints, 0);
    const auto bit = hn::Set(ints, Distance);
    const auto partners =
        hn::TableLookupLanes(values, hn::IndicesFromVec(floats, hn::Xor(lane, bit)));
    const auto sign = hn::ShiftLeft<31 - std::countr_zero(unsigned{Distance})>(hn::And(lane, bit));
    return butterflies_within<2 * Distance>(
        hn::Add(partners, hn::Xor(values, hn::BitCast(floats, sign))));
  }
}

// Two stages of butterflies on four vectors.
HWY_INLINE void store_butterflies(float* values, std::size_t distance, FloatVector a, FloatVector b,
                                  FloatVector c, FloatVector d) {
  hn::StoreU(hn::Add(hn::Add(a, b), hn::Add(c, d)), floats, values);
  hn::StoreU(hn::Add(hn::Sub(a, b), hn::Sub(c, d)), floats, values + distance);
  hn::StoreU(hn::Sub(hn::Add(a, b), hn::Add(c, d)), floats, values + 2 * distance);
  hn::StoreU(hn::Sub(hn::Sub(a, b), hn::Sub(c, d)), floats, values + 3 * distance);
}

HWY_INLINE FloatVector begin_transform(const float* values, const std::int8_t* signs,
                                       float factor) {
  const auto sign = hn::PromoteTo(ints, hn::LoadU(hn::Rebind<std::int8_t, Ints>(), signs));
  const auto signed_factor = hn::CopySignToAbs(hn::Set(floats, factor), hn::BitCast(floats, sign));
  return butterflies_within(hn::Mul(hn::LoadU(floats, values), signed_factor));
}

// Flips signs, then transforms. `size` is at least four vectors.
HWY_INLINE void hadamard(float* values, const std::int8_t* signs, std::size_t size) {
  const float factor = 1 / std::sqrt(static_cast<float>(size));
  for (std::size_t i = 0; i < size; i += 4 * lanes) {
    store_butterflies(values + i, lanes, begin_transform(values + i, signs + i, factor),
                      begin_transform(values + i + lanes, signs + i + lanes, factor),
                      begin_transform(values + i + 2 * lanes, signs + i + 2 * lanes, factor),
                      begin_transform(values + i + 3 * lanes, signs + i + 3 * lanes, factor));
  }
  std::size_t distance = 4 * lanes;
  for (; 4 * distance <= size; distance *= 4) {
    for (float* run = values; run < values + size; run += 4 * distance) {
      for (float* at = run; at < run + distance; at += lanes) {
        store_butterflies(at, distance, hn::LoadU(floats, at), hn::LoadU(floats, at + distance),
                          hn::LoadU(floats, at + 2 * distance),
                          hn::LoadU(floats, at + 3 * distance));
      }
    }
  }
  if (distance < size) butterflies(values, distance, 1);
}

// The transform needs a power of two, so other lengths take it at their two ends in turn, and mix
// their halves in between.
inline void rotate(float* point, std::size_t padded, const std::int8_t* signs, std::size_t rounds) {
  const std::size_t size = std::bit_floor(padded);
  for (std::size_t round = 0; round < rounds; ++round, signs += padded) {
    const std::size_t first = round % 2 == 0 ? 0 : padded - size;
    hadamard(point + first, signs + first, size);
    if (size != padded) butterflies(point, padded / 2, std::sqrt(0.5F));
  }
}

// One group of rows against `Width` vectors of columns, with all the sums in registers.
template <std::size_t Width>
HWY_INLINE void score_tile(const float* rows, std::size_t padded, const float* panel,
                           const float* biases, std::size_t stride, float* scores) {
  FloatVector sums[row_group * Width];
#pragma GCC unroll 12
  for (std::size_t i = 0; i < row_group * Width; ++i) {
    sums[i] = hn::LoadU(floats, biases + i % Width * lanes);
  }
  for (std::size_t d = 0; d < padded; ++d, panel += panel_width) {
#pragma GCC unroll 12
    for (std::size_t i = 0; i < row_group * Width; ++i) {
      sums[i] = hn::NegMulAdd(hn::Set(floats, rows[i / Width * padded + d]),
                              hn::LoadU(floats, panel + i % Width * lanes), sums[i]);
    }
  }
#pragma GCC unroll 12
  for (std::size_t i = 0; i < row_group * Width; ++i) {
    hn::StoreU(sums[i], floats, scores + i / Width * stride + i % Width * lanes);
  }
}

inline void score_rows(const float* rows, std::size_t row_count, std::size_t padded,
                       const float* panels, const float* biases, std::size_t columns,
                       float* scores) {
  for (std::size_t column = 0; column < columns; column += 2 * lanes) {
    const float* panel =
        panels + column / panel_width * panel_width * padded + column % panel_width;
    for (std::size_t row = 0; row < row_count; row += row_group) {
      float* out = scores + row * columns + column;
      if (column + lanes == columns) {
        score_tile<1>(rows + row * padded, padded, panel, biases + column, columns, out);
      } else {
        score_tile<2>(rows + row * padded, padded, panel, biases + column, columns, out);
      }
    }
  }
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
