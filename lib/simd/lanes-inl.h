// The vector types that the kernels share. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors have 16, 32 or 64 bytes: the page formats count on that.
using Floats = hn::CappedTag<float, 16>;
using Ints = hn::Repartition<std::int32_t, Floats>;
using Words = hn::Repartition<std::uint32_t, Floats>;
using Shorts = hn::Repartition<std::uint16_t, Floats>;
using Octets = hn::Repartition<std::uint8_t, Floats>;
using FloatVector = hn::Vec<Floats>;
using IntVector = hn::Vec<Ints>;
using OctetVector = hn::Vec<Octets>;

inline constexpr Floats floats;
inline constexpr Ints ints;
inline constexpr Words words;
inline constexpr Shorts shorts;
inline constexpr Octets octets;
inline constexpr std::size_t lanes = hn::MaxLanes(floats);
inline constexpr std::size_t octet_lanes = 4 * lanes;

template <class Tag>
HWY_INLINE auto total(Tag tag, hn::Vec<Tag> values) {
  return hn::GetLane(hn::SumOfLanes(tag, values));
}

HWY_INLINE OctetVector low_nibbles(OctetVector values) {
  return hn::And(values, hn::Set(octets, 15));
}

HWY_INLINE OctetVector high_nibbles(OctetVector values) {
  return low_nibbles(hn::BitCast(octets, hn::ShiftRight<4>(hn::BitCast(shorts, values))));
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
