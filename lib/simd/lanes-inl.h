// The vector types that the kernels share. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors have 16, 32 or 64 bytes: the page formats count on that.
using Floats = hn::CappedTag<float, 16>;
using Doubles = hn::Repartition<double, Floats>;
using Ints = hn::Repartition<std::int32_t, Floats>;
using Words = hn::Repartition<std::uint32_t, Floats>;
using Shorts = hn::Repartition<std::uint16_t, Floats>;
using Octets = hn::Repartition<std::uint8_t, Floats>;
using FloatVector = hn::Vec<Floats>;
using IntVector = hn::Vec<Ints>;
using OctetVector = hn::Vec<Octets>;

inline constexpr Floats floats;
inline constexpr Doubles doubles;
inline constexpr Ints ints;
inline constexpr Words words;
inline constexpr Shorts shorts;
inline constexpr Octets octets;
inline constexpr std::size_t lanes = hn::MaxLanes(floats);
inline constexpr std::size_t double_lanes = lanes / 2;
inline constexpr std::size_t octet_lanes = 4 * lanes;

template <class Tag>
HWY_INLINE auto total(Tag tag, hn::Vec<Tag> values) {
  return hn::GetLane(hn::SumOfLanes(tag, values));
}

// Highway 1.0.3 would build this lane by lane in memory, and the load would wait for that.
HWY_INLINE IntVector count_from(std::size_t first) {
  return hn::Add(hn::Iota(ints, 0), hn::Set(ints, static_cast<std::int32_t>(first)));
}

// Of up to eight lanes.
template <class Tag>
HWY_INLINE std::uint32_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::uint8_t bits[8];
  hn::StoreMaskBits(tag, mask, bits);
  return bits[0];
}

// For each mask of up to eight lanes, the lanes that it selects.
struct SelectedLanes {
  constexpr SelectedLanes() {
    for (std::size_t mask = 0; mask < 256; ++mask) {
      for (std::size_t lane = 0, count = 0; lane < 8; ++lane) {
        if ((mask >> lane & 1) != 0) of[mask][count++] = lane;
      }
    }
  }
  std::uint8_t of[256][8]{};
};
inline constexpr SelectedLanes selected_lanes;

// Moves the selected lanes to the front. Below AVX-512, Highway 1.0.3 keeps its table for that in a
// local variable, which GCC copies on every call.
template <class Tag>
HWY_INLINE hn::Vec<Tag> compress(Tag tag, hn::Vec<Tag> values, hn::Mask<Tag> mask) {
  if constexpr (lanes > 8) {
    return hn::Compress(values, mask);
  } else {
    const auto order =
        hn::LoadU(hn::Rebind<std::uint8_t, Ints>(), selected_lanes.of[bits_of(tag, mask)]);
    return hn::TableLookupLanes(values, hn::IndicesFromVec(tag, hn::PromoteTo(ints, order)));
  }
}

HWY_INLINE OctetVector low_nibbles(OctetVector values) {
  return hn::And(values, hn::Set(octets, 15));
}

HWY_INLINE OctetVector high_nibbles(OctetVector values) {
  return low_nibbles(hn::BitCast(octets, hn::ShiftRight<4>(hn::BitCast(shorts, values))));
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
