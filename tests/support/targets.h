// Runs a check of the kernels on every instruction set that this processor has. A file that
// includes it needs the library's definitions for Highway.
#pragma once

#include <hwy/targets.h>

#include "lib/simd/kernels.h"
#include "tests/support/support.h"

namespace nearstone::test {

template <class Check>
void on_every_target(Check check) {
  // The library that detects them may know the fallback by its other name.
  const std::int64_t targets = (hwy::SupportedTargets() | HWY_STATIC_TARGET) & HWY_TARGETS;
  for (std::int64_t rest = targets; rest != 0; rest &= rest - 1) {
    struct Restore {
      ~Restore() { hwy::SetSupportedTargetsForTest(0); }
    } const restore{};
    hwy::SetSupportedTargetsForTest(rest & -rest);
    const simd::Kernels& kernels = simd::kernels();
    REQUIRE(std::string(kernels.name) == hwy::TargetName(rest & -rest));
    CAPTURE(kernels.name);
    Random random(1);
    check(kernels, random);
  }
}

inline std::vector<std::uint8_t> random_bytes(std::size_t count, Random& random) {
  std::vector<std::uint8_t> bytes(count);
  for (std::uint8_t& byte : bytes) byte = random();
  return bytes;
}

}  // namespace nearstone::test
