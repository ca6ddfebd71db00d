// Kernels that pick out small values. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

// Moves the values of vector `i` of a sequence up by `by` lanes. Minus infinity comes in below.
template <int by>
HWY_INLINE FloatVector shifted(const FloatVector* all, std::size_t i) {
  const auto order =
      hn::IndicesFromVec(floats, hn::And(hn::Iota(ints, -by), hn::Set(ints, lanes - 1)));
  const auto below = i == 0 ? hn::Set(floats, -std::numeric_limits<float>::infinity())
                            : hn::TableLookupLanes(all[i - 1], order);
  return hn::IfThenElse(hn::RebindMask(floats, hn::Lt(hn::Iota(ints, 0), hn::Set(ints, by))), below,
                        hn::TableLookupLanes(all[i], order));
}

// Insertion without branches, of two values at a time: each place takes one of those, its own, or
// that of one of the two before.
HWY_INLINE void insert_each(float* sorted, const float* values, std::size_t count) {
  constexpr std::size_t vectors = few / lanes;
  FloatVector kept[vectors];
  for (std::size_t i = 0; i < vectors; ++i) kept[i] = hn::LoadU(floats, sorted + i * lanes);
  static constexpr float none = std::numeric_limits<float>::infinity();
  for (std::size_t at = 0; at < count; at += 2) {
    const auto one = hn::Set(floats, values[at]);
    const auto other = hn::Set(floats, *(at + 1 < count ? values + at + 1 : &none));
#pragma GCC unroll 4
    for (std::size_t i = vectors; i-- > 0;) {
      kept[i] = hn::Max(hn::Max(hn::Min(kept[i], hn::Min(one, other)), shifted<2>(kept, i)),
                        hn::Min(shifted<1>(kept, i), hn::Max(one, other)));
    }
  }
  for (std::size_t i = 0; i < vectors; ++i) hn::StoreU(kept[i], floats, sorted + i * lanes);
}

HWY_INLINE FloatVector least_in_all_lanes(const float* values, std::size_t count) {
  auto lowest = hn::LoadU(floats, values);
  for (std::size_t i = lanes; i < count; i += lanes) {
    lowest = hn::Min(lowest, hn::LoadU(floats, values + i));
  }
  return hn::MinOfLanes(floats, lowest);
}

inline float least(const float* values, std::size_t count) {
  return hn::GetLane(least_in_all_lanes(values, count));
}

// It has no branch that depends on the values.
HWY_INLINE std::size_t first_equal(const float* values, std::size_t count, FloatVector wanted) {
  auto first = hn::Set(ints, static_cast<std::int32_t>(count - 1));
  auto places = hn::Iota(ints, 0);
  for (std::size_t i = 0; i < count; i += lanes) {
    const auto equal = hn::RebindMask(ints, hn::Eq(hn::LoadU(floats, values + i), wanted));
    first = hn::Min(first, hn::IfThenElse(equal, places, first));
    places = hn::Add(places, hn::Set(ints, lanes));
  }
  return hn::GetLane(hn::MinOfLanes(ints, first));
}

inline std::size_t find_least(const float* values, std::size_t count) {
  return first_equal(values, count, least_in_all_lanes(values, count));
}

// Of many values, the least of each lane give a limit that spares most from being inserted.
inline float keep_least(float* sorted, std::size_t k, const float* values, std::size_t count) {
  const std::size_t whole = count >= 3 * few ? count / few * few : 0;
  if (whole > 0) {
    float minima[few];
    for (std::size_t lane = 0; lane < few; lane += lanes) {
      auto lowest = hn::LoadU(floats, values + lane);
      for (std::size_t i = few; i < whole; i += few)
        lowest = hn::Min(lowest, hn::LoadU(floats, values + i + lane));
      hn::StoreU(lowest, floats, minima + lane);
    }
    float trial[few];
    std::copy_n(sorted, few, trial);
    insert_each(trial, minima, few);
    const auto limit = hn::Set(floats, trial[k - 1]);
    float within[storage::max_page_entries + lanes];
    std::size_t found = 0;
    for (std::size_t i = 0; i < whole; i += lanes) {
      const auto some = hn::LoadU(floats, values + i);
      hn::StoreU(compress(floats, some, hn::Le(some, limit)), floats, within + found);
      found += hn::CountTrue(floats, hn::Le(some, limit));
    }
    insert_each(sorted, within, found);
  }
  insert_each(sorted, values + whole, count - whole);
  return sorted[k - 1];
}

inline Least take_least(float* keys, float* minima, std::size_t count) {
  const auto lowest = least_in_all_lanes(minima, count);
  const std::size_t block = first_equal(minima, count, lowest);
  const auto infinity = hn::Set(floats, std::numeric_limits<float>::infinity());
  auto next = infinity;
  for (std::size_t i = block * key_block; i < (block + 1) * key_block; i += lanes) {
    const auto some = hn::LoadU(floats, keys + i);
    const auto left = hn::IfThenElse(hn::Eq(some, lowest), infinity, some);
    hn::StoreU(left, floats, keys + i);
    next = hn::Min(next, left);
  }
  minima[block] = hn::GetLane(hn::MinOfLanes(floats, next));
  const float key = hn::GetLane(lowest);
  return {key, static_cast<std::uint32_t>(block * key_block +
                                          std::bit_cast<std::uint32_t>(key) % key_block)};
}

inline std::size_t find_at_most(const float* values, std::size_t count, float limit,
                                std::int32_t* places) {
  std::size_t found = 0;
  auto place = hn::Iota(ints, 0);
  for (std::size_t i = 0; i < count; i += lanes) {
    const auto within =
        hn::RebindMask(ints, hn::Le(hn::LoadU(floats, values + i), hn::Set(floats, limit)));
    hn::StoreU(compress(ints, place, within), ints, places + found);
    found += hn::CountTrue(ints, within);
    place = hn::Add(place, hn::Set(ints, lanes));
  }
  return found;
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
