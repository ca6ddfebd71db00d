// Compiles the kernels once for each instruction set, and picks among them.
#include "lib/simd/kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/simd/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

// These have no include guards: they are read again for each instruction set. Each group builds on
// those before it.
#include "lib/simd/lanes-inl.h"

#include "lib/simd/codes-inl.h"
#include "lib/simd/gauges-inl.h"
#include "lib/simd/hashes-inl.h"
#include "lib/simd/points-inl.h"
#include "lib/simd/selection-inl.h"
#include "lib/simd/sketches-inl.h"
#include "lib/simd/values-inl.h"

#include "lib/simd/order-inl.h"
#include "lib/simd/tree-inl.h"

namespace nearstone::simd::HWY_NAMESPACE {

template <class Value>
constexpr ValueKernels value_kernels{
    squared_length<Value>, squared_distance<Value>, products<Value>, gaps<Value>,
    largest_gap<Value>,    powers<Value>,           to_point<Value>};

const Kernels* table() {
  static const Kernels all{
      hwy::TargetName(HWY_TARGET),
      {value_kernels<float>, value_kernels<hwy::float16_t>, value_kernels<std::uint8_t>,
       value_kernels<std::int8_t>, value_kernels<double>},
      rotate,
      dot,
      accumulate,
      encode,
      round_difference,
      multiply_codes,
      multiply_scattered_codes,
      make_tables,
      scan_sketches,
      score_rows,
      keep_least,
      find_least,
      find_at_most,
      least,
      take_least,
      value_at_rank,
      cut_at_rank,
      sort_short,
      count_bits,
      add_marks,
      near_sketches<>,
      count_common,
      min_hashes,
      tree};
  return &all;
}

}  // namespace nearstone::simd::HWY_NAMESPACE

#if HWY_ONCE
namespace nearstone::simd {

HWY_EXPORT(table);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace nearstone::simd
#endif
