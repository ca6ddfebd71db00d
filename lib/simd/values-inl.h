// Kernels that read stored values. They work in double precision, in which no square of a float32
// overflows or underflows. Part of kernels.cc.

HWY_BEFORE_NAMESPACE();
namespace nearstone::simd::HWY_NAMESPACE {

template <class Value, class Tag>
HWY_INLINE hn::Vec<Tag> load_wide(Tag tag, const void* values, std::size_t at) {
  const auto* from = static_cast<const Value*>(values) + at;
  Value single;  // Highway needs a single lane aligned, which the items of a leaf are not.
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    std::memcpy(&single, static_cast<const char*>(values) + at * sizeof single, sizeof single);
    from = &single;
  }
  const auto stored = hn::LoadU(hn::Rebind<Value, Tag>(), from);
  if constexpr (std::is_same_v<Value, double>) {
    return stored;
  } else if constexpr (std::is_same_v<Value, float>) {
    return hn::PromoteTo(tag, stored);
  } else {
    using Middle = std::conditional_t<sizeof(Value) == 1, std::int32_t, float>;
    return hn::PromoteTo(tag, hn::PromoteTo(hn::Rebind<Middle, Tag>(), stored));
  }
}

// Runs a step over whole vectors, four at a time where it can, and then over single lanes.
// A step adds to two sums, whose totals are returned.
template <class Step>
HWY_INLINE Products sum_over(std::size_t dimensions, const Step& step) {
  auto a0 = hn::Zero(doubles);
  auto a1 = a0, a2 = a0, a3 = a0, b0 = a0, b1 = a0, b2 = a0, b3 = a0;  // NOLINT(*-isolate-*)
  std::size_t at = 0;
  for (; at + 4 * double_lanes <= dimensions; at += 4 * double_lanes) {
    step(doubles, at, a0, b0);
    step(doubles, at + double_lanes, a1, b1);
    step(doubles, at + 2 * double_lanes, a2, b2);
    step(doubles, at + 3 * double_lanes, a3, b3);
  }
  for (; at + double_lanes <= dimensions; at += double_lanes) step(doubles, at, a0, b0);
  const hn::CappedTag<double, 1> single;
  auto a = hn::Zero(single);
  auto b = a;
  for (; at < dimensions; ++at) step(single, at, a, b);
  return {total(doubles, hn::Add(hn::Add(a0, a1), hn::Add(a2, a3))) + hn::GetLane(a),
          total(doubles, hn::Add(hn::Add(b0, b1), hn::Add(b2, b3))) + hn::GetLane(b)};
}

template <class Value>
struct LengthStep {
  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, std::size_t at, Sum& squares, Sum& /*unused*/) const {
    const auto stored = load_wide<Value>(tag, value, at);
    squares = hn::MulAdd(stored, stored, squares);
  }
  const void* value;
};

template <class Value>
struct DifferenceStep {
  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, std::size_t at, Sum& squares, Sum& /*unused*/) const {
    const auto difference = hn::Sub(load_wide<Value>(tag, value, at), hn::LoadU(tag, query + at));
    squares = hn::MulAdd(difference, difference, squares);
  }
  const double* query;
  const void* value;
};

template <class Value>
struct ProductStep {
  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, std::size_t at, Sum& with_query, Sum& with_itself) const {
    const auto stored = load_wide<Value>(tag, value, at);
    with_query = hn::MulAdd(stored, hn::LoadU(tag, query + at), with_query);
    with_itself = hn::MulAdd(stored, stored, with_itself);
  }
  const double* query;
  const void* value;
};

template <class Value>
struct GapStep {
  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, std::size_t at, Sum& gaps, Sum& greater) const {
    const auto stored = load_wide<Value>(tag, value, at);
    const auto asked = hn::LoadU(tag, query + at);
    gaps = hn::Add(gaps, hn::Abs(hn::Sub(stored, asked)));
    greater = hn::Add(greater, hn::Max(stored, asked));
  }
  const double* query;
  const void* value;
};

template <class Value, class Tag>
HWY_INLINE hn::Vec<Tag> gap_at(Tag tag, const double* query, const void* value, std::size_t at) {
  return hn::Abs(hn::Sub(load_wide<Value>(tag, value, at), hn::LoadU(tag, query + at)));
}

template <class Value>
struct PowerStep {
  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, std::size_t at, Sum& sum, Sum& /*unused*/) const {
    const auto share = hn::Div(gap_at<Value>(tag, query, value, at), hn::Set(tag, unit));
    if (halves > 0) {
      auto power = halves % 2 == 1 ? hn::Sqrt(share) : hn::Set(tag, 1);
      for (int i = 0; i < halves / 2; ++i) power = hn::Mul(power, share);
      sum = hn::Add(sum, power);
      return;
    }
    const auto power = hn::Exp(tag, hn::Mul(hn::Log(tag, share), hn::Set(tag, p)));
    sum = hn::Add(sum, hn::IfThenElseZero(hn::Gt(share, hn::Zero(tag)), power));
  }
  const double* query;
  const void* value;
  double unit;
  double p;
  int halves;  // In p, if it is a few whole halves, which need no logarithm; else 0.
};

template <class Value>
struct PointStep {
  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, std::size_t at, Sum& squares, Sum& /*unused*/) const {
    const auto centred = hn::MulSub(load_wide<Value>(tag, value, at), hn::Set(tag, factor),
                                    hn::LoadU(tag, origin + at));
    const auto cut =
        hn::Min(hn::Max(hn::Mul(centred, hn::Set(tag, scale)), hn::Set(tag, -coordinate_limit)),
                hn::Set(tag, coordinate_limit));
    squares = hn::MulAdd(cut, cut, squares);
    const hn::Rebind<float, Tag> narrow;
    hn::StoreU(hn::DemoteTo(narrow, cut), narrow, point + at);
  }
  const void* value;
  double factor;
  const double* origin;
  double scale;
  float* point;
};

template <class Value>
double squared_length(const void* value, std::size_t dimensions) {
  return sum_over(dimensions, LengthStep<Value>{value}).with_query;
}

template <class Value>
double squared_distance(const double* query, const void* value, std::size_t dimensions) {
  return sum_over(dimensions, DifferenceStep<Value>{query, value}).with_query;
}

template <class Value>
Products products(const double* query, const void* value, std::size_t dimensions) {
  return sum_over(dimensions, ProductStep<Value>{query, value});
}

template <class Value>
Products gaps(const double* query, const void* value, std::size_t dimensions) {
  return sum_over(dimensions, GapStep<Value>{query, value});
}

template <class Value>
double largest_gap(const double* query, const void* value, std::size_t dimensions) {
  auto wide = hn::Zero(doubles);
  std::size_t at = 0;
  for (; at + double_lanes <= dimensions; at += double_lanes)
    wide = hn::Max(wide, gap_at<Value>(doubles, query, value, at));
  double largest = hn::GetLane(hn::MaxOfLanes(doubles, wide));
  for (const hn::CappedTag<double, 1> single; at < dimensions; ++at)
    largest = std::max(largest, hn::GetLane(gap_at<Value>(single, query, value, at)));
  return largest;
}

template <class Value>
double powers(const double* query, const void* value, std::size_t dimensions, double unit,
              double p) {
  const int halves = p <= 8 && 2 * p == std::floor(2 * p) ? static_cast<int>(2 * p) : 0;
  return sum_over(dimensions, PowerStep<Value>{query, value, unit, p, halves}).with_query;
}

template <class Value>
float to_point(const void* value, std::size_t dimensions, double factor, const double* origin,
               double scale, float* point) {  // NOLINT(readability-non-const-parameter)
  const PointStep<Value> step{value, factor, origin, scale, point};
  return static_cast<float>(sum_over(dimensions, step).with_query);
}

}  // namespace nearstone::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
