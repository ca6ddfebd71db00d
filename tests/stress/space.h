// The indexes under test, with values and distances that are computed without the library.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nearstone/nearstone.h"
#include "tests/support/dice.h"

namespace nearstone::stress {

using Random = test::Dice;
using test::mix;

// Every value is a row of small whole numbers, so that ties abound and most distances are exact.
// In a set or a text, each number says how often one token occurs.
using Numbers = std::vector<std::int16_t>;
using Point = std::shared_ptr<const Numbers>;

struct Space {
  [[nodiscard]] Id id(std::uint64_t key) const;
  // Points of one region lie close together, and some are equal. Regions from 64 on lie farther and
  // farther out.
  [[nodiscard]] Point point(std::uint64_t region, Random& random) const;
  [[nodiscard]] Item item(const Id& id, const Numbers& numbers) const;
  [[nodiscard]] double distance(const Numbers& a, const Numbers& b) const;
  // How far rounding may move a reported distance. It is 0 under most metrics.
  [[nodiscard]] double margin(double distance) const;
  [[nodiscard]] std::size_t least_memory() const;
  [[nodiscard]] bool is_wide() const { return width == max_dimensions; }

  std::string name;
  Settings settings;
  std::size_t width;
  int lowest;
  int highest;
  double unit;  // What 1 stands for in a vector.
  // Settings that a compaction can change to, and that leave all distances as they are.
  std::vector<Settings> variants;
};

// The first `family_count` are one kdtree and one index of each family.
inline constexpr std::size_t family_count = 6;
const std::vector<Space>& spaces();

// Points in the form that an index takes.
class Rows {
 public:
  Rows(const Space& space, std::span<const Point> points);
  Rows(const Space& space, const Point& point) : Rows(space, {&point, 1}) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() = default;

  [[nodiscard]] Matrix matrix() const;
  [[nodiscard]] Vector first() const { return matrix().row(0); }

 private:
  const Space& space_;
  std::vector<float> numbers_;
  std::vector<std::string> documents_;
  std::vector<std::string_view> views_;
};

}  // namespace nearstone::stress
