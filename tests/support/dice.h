// Seeded draws that are cheap to start, and the same with every standard library.
#pragma once

#include <cstdint>
#include <iterator>

namespace nearstone::test {

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), over two numbers.
constexpr std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  std::uint64_t bits = (a ^ 0x5851f42d4c957f2d) * 0x9e3779b97f4a7c15 + b * 0xd1342543de82ef95;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t bits() { return mix(seed_, drawn_++); }
  std::uint64_t below(std::uint64_t end) { return bits() % end; }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(below(most - least + 1));
  }
  bool one_in(std::uint64_t times) { return below(times) == 0; }
  // From 1 to `most`, with small numbers far more often than large ones.
  std::uint64_t skewed(std::uint64_t most) { return 1 + below(1 + below(1 + below(most))); }
  template <class Range>
  const auto& pick(const Range& range) {
    return range[below(std::size(range))];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace nearstone::test
