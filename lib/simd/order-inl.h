// Kernels that find the ranks of values. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

// Copies the values that lie below the pivot, or above it. `out` may be `values`.
template <bool below>
HWY_INLINE void keep_side(const float* values, std::size_t count, float pivot, float* out) {
  std::size_t i = 0;
  for (const auto middle = hn::Set(floats, pivot); i + lanes <= count; i += lanes) {
    const auto some = hn::LoadU(floats, values + i);
    const auto kept = below ? hn::Lt(some, middle) : hn::Gt(some, middle);
    hn::StoreU(compress(floats, some, kept), floats, out);
    out += hn::CountTrue(floats, kept);
  }
  for (; i < count; ++i) {
    const float value = values[i];
    *out = value;
    out += (below ? value < pivot : value > pivot) ? 1 : 0;
  }
}

// The one of `few` values that should lie nearest to the rank. They are drawn from equal runs, at
// places that `draws` varies, so that no order of the values makes every pivot a poor one.
HWY_INLINE float pivot_for(const float* values, std::size_t count, std::size_t rank,
                           std::uint32_t& draws) {
  const std::size_t size = std::min(count, few);
  float sample[few];
  float sorted[few];
  const std::uint64_t run = (std::max(count, few) << 16) / few;
  draws = draws * 1664525 + 1013904223;
  for (std::uint32_t i = 0; i < size; ++i) {
    sample[i] = values[(run * i + (run * ((draws + i * 0x9e3779b9) >> 16) >> 16)) >> 16];
  }
  std::fill_n(sorted, few, std::numeric_limits<float>::infinity());
  insert_each(sorted, sample, size);
  return sorted[rank * size / count];
}

inline Ranked value_at_rank(const float* values, std::size_t count, std::size_t rank,
                            float* scratch) {
  std::uint32_t draws = 0;
  for (std::size_t passed = 0;; values = scratch) {
    const float pivot = pivot_for(values, count, rank, draws);
    std::size_t below = 0;
    std::size_t above = 0;
    std::size_t i = 0;
    for (; i + lanes <= count; i += lanes) {
      const auto some = hn::LoadU(floats, values + i);
      below += hn::CountTrue(floats, hn::Lt(some, hn::Set(floats, pivot)));
      above += hn::CountTrue(floats, hn::Gt(some, hn::Set(floats, pivot)));
    }
    for (; i < count; ++i) {
      below += values[i] < pivot ? 1 : 0;
      above += values[i] > pivot ? 1 : 0;
    }
    if (rank < below) {
      keep_side<true>(values, count, pivot, scratch);
      count = below;
    } else if (rank >= count - above) {
      keep_side<false>(values, count, pivot, scratch);
      passed += count - above;
      rank -= count - above;
      count = above;
    } else {
      return {pivot, passed + below, count - below - above};
    }
  }
}

inline void cut_at_rank(const float* keys, std::uint32_t* order, std::size_t count,
                        std::size_t rank, Ranked cut, std::uint32_t* scratch) {
  std::size_t ties = rank - cut.below;  // Those that are yet to go in front.
  std::size_t front = 0;
  std::size_t back = 0;
  const auto middle = hn::Set(floats, cut.value);
  for (std::size_t i = 0; i < count;) {
    if (i + lanes <= count) {
      const auto some = hn::LoadU(floats, keys + i);
      const std::size_t tied = ties == 0 ? 0 : hn::CountTrue(floats, hn::Eq(some, middle));
      if (tied <= ties) {
        const auto first =
            hn::RebindMask(words, tied == 0 ? hn::Lt(some, middle) : hn::Le(some, middle));
        const auto numbers = hn::LoadU(words, order + i);
        hn::StoreU(compress(words, numbers, first), words, order + front);
        hn::StoreU(compress(words, numbers, hn::Not(first)), words, scratch + back);
        i += lanes;
        front += hn::CountTrue(words, first);
        back = i - front;
        ties -= tied;
        continue;
      }
    }
    const bool tie = keys[i] == cut.value && ties > 0;
    ties -= tie ? 1 : 0;
    order[front] = scratch[back] = order[i];
    front += tie || keys[i] < cut.value ? 1 : 0;
    back = ++i - front;
  }
  std::copy_n(scratch, back, order + front);
}

// Counting the numbers below each has no branch to mispredict.
template <std::size_t vectors>
HWY_INLINE void find_ranks(const std::int32_t* all, std::size_t count, std::size_t first,
                           std::int32_t* ranks) {
  IntVector numbers[vectors];
  IntVector below[vectors];
  for (std::size_t i = 0; i < vectors; ++i) {
    numbers[i] = hn::LoadU(ints, all + first + i * lanes);
    below[i] = hn::Zero(ints);
  }
  for (const std::int32_t other : std::span(all, count)) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < vectors; ++i) {
      const auto is_below = hn::Lt(hn::Set(ints, other), numbers[i]);
      below[i] = lanes == 16
                     ? hn::IfThenElse(is_below, hn::Add(below[i], hn::Set(ints, 1)), below[i])
                     : hn::Sub(below[i], hn::VecFromMask(ints, is_below));
    }
  }
  for (std::size_t i = 0; i < vectors; ++i) hn::StoreU(below[i], ints, ranks + first + i * lanes);
}

inline void sort_short(std::uint32_t* numbers, std::size_t count) {
  // Signed numbers compare in one instruction.
  std::int32_t all[short_sort];
  std::int32_t ranks[short_sort];
  for (std::size_t i = 0; i < count; i += lanes) {
    hn::StoreU(hn::BitCast(ints, hn::Xor(hn::LoadU(words, numbers + i), hn::Set(words, 1U << 31))),
               ints, all + i);
  }
  std::size_t first = 0;
  for (; first + 3 * lanes < count; first += 4 * lanes) find_ranks<4>(all, count, first, ranks);
  for (; first + lanes < count; first += 2 * lanes) find_ranks<2>(all, count, first, ranks);
  if (first < count) find_ranks<1>(all, count, first, ranks);
  for (std::size_t i = 0; i < count; ++i) numbers[ranks[i]] = all[i] ^ (1U << 31);
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
