// Computes the keys of a kdtree's points and boxes, as tree.h describes. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

using storage::box_stride;
using storage::node_width;

// Each of these gives the gaps in one dimension, for the entries of one vector.

struct PointGaps {
  HWY_INLINE FloatVector operator()(std::size_t d) const {
    return hn::Sub(hn::LoadU(floats, points + d * node_width), hn::Set(floats, query[d]));
  }
  const float* query;
  const float* points;
};

struct BoxGaps {
  HWY_INLINE FloatVector operator()(std::size_t d) const {
    const auto at = hn::Set(floats, query[d]);
    const float* low = boxes + d * box_stride;
    return hn::Sub(
        at, hn::Min(hn::Max(at, hn::LoadU(floats, low)), hn::LoadU(floats, low + node_width)));
  }
  const float* query;
  const float* boxes;
};

// To the farthest corner.
struct CornerGaps {
  HWY_INLINE FloatVector operator()(std::size_t d) const {
    const auto at = hn::Set(floats, query[d]);
    const float* low = boxes + d * box_stride;
    return hn::Max(hn::Sub(at, hn::LoadU(floats, low)),
                   hn::Sub(hn::LoadU(floats, low + node_width), at));
  }
  const float* query;
  const float* boxes;
};

template <Gauge gauge>
HWY_INLINE FloatVector add_gap(FloatVector key, FloatVector gap) {
  if constexpr (gauge == Gauge::squares) return hn::MulAdd(gap, gap, key);
  return gauge == Gauge::sum ? hn::Add(key, hn::Abs(gap)) : hn::Max(key, hn::Abs(gap));
}

// A base too small for the logarithm counts as 0.
HWY_INLINE FloatVector raise(FloatVector base, float exponent) {
  const auto least = hn::Set(floats, 1e-37F);
  const auto logarithm = hn::Mul(hn::Log(floats, hn::Max(base, least)), hn::Set(floats, exponent));
  return hn::IfThenElseZero(hn::Ge(base, least), hn::Exp(floats, logarithm));
}

template <Gauge gauge, class Gaps>
HWY_INLINE FloatVector norm_of(std::size_t dimensions, const Gaps& gaps) {
  auto key = hn::Zero(floats);
  auto other = key;
  for (std::size_t d = 1; d < dimensions; d += 2) {
    key = add_gap<gauge>(key, gaps(d - 1));
    other = add_gap<gauge>(other, gaps(d));
  }
  if (dimensions % 2 == 1) key = add_gap<gauge>(key, gaps(dimensions - 1));
  return gauge == Gauge::largest ? hn::Max(key, other) : hn::Add(key, other);
}

// Of gaps that are each made wider by `change`.
template <class Gaps>
HWY_INLINE FloatVector power_of(std::size_t dimensions, float p, const Gaps& gaps, float change) {
  // Large powers would overflow, so they are taken of shares of the largest gap.
  const auto wider = hn::Set(floats, change);
  auto unit = hn::Set(floats, 1);
  if (p > 1)
    unit =
        hn::Max(hn::Add(norm_of<Gauge::largest>(dimensions, gaps), wider), hn::Set(floats, 1e-30F));
  auto sum = hn::Zero(floats);
  for (std::size_t d = 0; d < dimensions; ++d) {
    sum = hn::Add(sum, raise(hn::Div(hn::Add(hn::Abs(gaps(d)), wider), unit), p));
  }
  return p > 1 ? hn::Mul(unit, raise(sum, 1 / p)) : sum;
}

// The query as one page sees it. `fixed` is the number of dimensions, or 0 for any.
//
// Rounding moves a gap by at most a few ulps of itself, which `growth` covers, and by two of the
// query's distance from the origin, which `slack_` covers. Cutting coordinates only shortens a gap.
template <Gauge gauge, std::size_t fixed>
class Measure {
 public:
  template <class Page>
  HWY_INLINE Measure(TreeWalk& walk, const Page& page)
      : walk_(walk), boxes_(page.boxes), growth_(walk.growth) {
    float largest = 0;
    for (std::size_t d = 0; d < dimensions(); ++d) {
      const float coordinate = frame_coordinate(walk.point[d], page.origin[d]);
      (fixed > 0 ? near_ : walk.framed)[d] = coordinate;
      largest = std::max(largest, std::abs(coordinate));
    }
    const float error = 0x1.8p-23F * largest + walk.least_error;
    const auto count = static_cast<float>(dimensions());
    // (a + e)^2 is at most (1 + t) a^2 + (1 + 1/t) e^2, for any t.
    slack_ = gauge == Gauge::squares ? error * (count / square_share) * error
             : gauge == Gauge::sum   ? error * count
                                     : error;
  }

  [[nodiscard]] HWY_INLINE std::size_t dimensions() const {
    return fixed > 0 ? fixed : walk_.dimensions;
  }

  // The ends of the ranges of a vector's entries, from `entry` on.
  [[nodiscard]] HWY_INLINE FloatVector lowest(const float* block, std::size_t entry) const {
    return end_of<false>(PointGaps{query(), block + entry});
  }
  [[nodiscard]] HWY_INLINE FloatVector highest(const float* block, std::size_t entry) const {
    return end_of<true>(PointGaps{query(), block + entry});
  }
  [[nodiscard]] HWY_INLINE FloatVector of_boxes(std::size_t node, std::size_t entry) const {
    return end_of<false>(BoxGaps{query(), boxes(node) + entry});
  }
  [[nodiscard]] HWY_INLINE hn::Mask<Floats> covers(std::size_t node, std::size_t entry) const {
    return hn::Lt(end_of<true>(CornerGaps{query(), boxes(node) + entry}),
                  hn::Set(floats, walk_.covers));
  }

 private:
  template <bool upper, class Gaps>
  [[nodiscard]] HWY_INLINE FloatVector end_of(const Gaps& gaps) const {
    const auto factor = hn::Set(floats, upper ? growth_ : 2 - growth_);
    const float slack = upper ? slack_ : -slack_;
    if constexpr (gauge == Gauge::power) {
      // A small power of the slack would be large, so it goes to each gap.
      return hn::Mul(power_of(dimensions(), walk_.p, gaps, slack), factor);
    } else {
      return hn::MulAdd(norm_of<gauge>(dimensions(), gaps), factor, hn::Set(floats, slack));
    }
  }
  [[nodiscard]] HWY_INLINE const float* query() const { return fixed > 0 ? near_ : walk_.framed; }
  [[nodiscard]] HWY_INLINE const float* boxes(std::size_t node) const {
    return boxes_ + node * dimensions() * box_stride;
  }

  const TreeWalk& walk_;
  const float* boxes_;
  float growth_;
  float slack_;
  float near_[fixed + 1];  // In registers.
};

// A box needs no allowance for rounding.
template <>
class Measure<Gauge::extents, 0> {
 public:
  template <class Page>
  HWY_INLINE Measure(TreeWalk& walk, const Page& page)
      : walk_(walk), boxes_(page.boxes), extents_(page.extents) {
    if (walk.point == nullptr) return;
    for (std::size_t d = 0; d < dimensions(); ++d) {
      walk.framed[2 * d] = frame_coordinate(walk.point[d], page.origin[d]);
      walk.framed[2 * d + 1] = frame_coordinate(walk.point[dimensions() + d], page.origin[d]);
    }
  }

  [[nodiscard]] HWY_INLINE std::size_t dimensions() const { return walk_.dimensions; }

  [[nodiscard]] HWY_INLINE FloatVector lowest(const float* block, std::size_t entry) const {
    if (walk_.point == nullptr) return hn::Zero(floats);
    return key_of(meets(block + entry, block + entry, node_width));
  }
  [[nodiscard]] static HWY_INLINE FloatVector highest(const float* /*block*/,
                                                      std::size_t /*entry*/) {
    return hn::Zero(floats);
  }
  [[nodiscard]] HWY_INLINE FloatVector of_boxes(std::size_t node, std::size_t entry) const {
    if (walk_.point == nullptr) return key_of(compare(node, entry + node_width, entry));
    const float* low = boxes_ + node * dimensions() * box_stride + entry;
    return key_of(meets(low, low + node_width, box_stride));
  }
  [[nodiscard]] HWY_INLINE hn::Mask<Floats> covers(std::size_t node, std::size_t entry) const {
    return compare(node, entry, entry + node_width);
  }

 private:
  static HWY_INLINE FloatVector key_of(hn::Mask<Floats> touches) {
    return hn::IfThenZeroElse(touches, hn::Set(floats, 1));
  }

  // The corners are rounded as these ends were, so whatever touches the box touches them.
  [[nodiscard]] HWY_INLINE hn::Mask<Floats> meets(const float* low, const float* high,
                                                  std::size_t stride) const {
    auto all = hn::FirstN(floats, lanes);
    for (std::size_t d = 0; d < dimensions(); ++d) {
      const auto up =
          hn::Ge(hn::LoadU(floats, high + d * stride), hn::Set(floats, walk_.framed[2 * d]));
      const auto down =
          hn::Le(hn::LoadU(floats, low + d * stride), hn::Set(floats, walk_.framed[2 * d + 1]));
      all = hn::And(all, hn::And(up, down));
      if (d % 4 == 3 && hn::AllFalse(floats, all)) break;
    }
    return all;
  }

  // Where the exact ends at `above` are at least the box's least values, and those at `below` at
  // most its greatest.
  [[nodiscard]] HWY_INLINE hn::Mask<Floats> compare(std::size_t node, std::size_t above,
                                                    std::size_t below) const {
    std::uint32_t bits = 0;
    for (std::size_t half = 0; half < lanes; half += double_lanes) {
      const double* ends = extents_ + node * dimensions() * box_stride + half;
      auto all = hn::FirstN(doubles, double_lanes);
      for (std::size_t d = 0; d < dimensions(); ++d, ends += box_stride) {
        const auto up = hn::Ge(hn::LoadU(doubles, ends + above), hn::Set(doubles, walk_.min[d]));
        const auto down = hn::Le(hn::LoadU(doubles, ends + below), hn::Set(doubles, walk_.max[d]));
        all = hn::And(all,
                      walk_.wraps && d + 1 == dimensions() ? hn::Or(up, down) : hn::And(up, down));
      }
      bits |= bits_of(doubles, all) << half;
    }
    const std::uint64_t bytes = bits;
    return hn::LoadMaskBits(floats, reinterpret_cast<const std::uint8_t*>(&bytes));
  }

  const TreeWalk& walk_;
  const float* boxes_;
  const double* extents_;
};

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
