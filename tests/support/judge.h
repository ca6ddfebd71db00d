// Holds every exact query of an index to brute force.
#pragma once

#include <algorithm>

#include "tests/support/shapes.h"

namespace nearstone::test {

// The measures of plain coordinates.
inline const std::array measures{Measure{Metric::euclidean},      Measure{Metric::manhattan},
                                 Measure{Metric::chebyshev},      Measure{Metric::cosine},
                                 Measure{Metric::angular},        Measure{Metric::minkowski, 0.1},
                                 Measure{Metric::minkowski, 0.5}, Measure{Metric::minkowski, 1.5},
                                 Measure{Metric::minkowski, 3},   Measure{Metric::minkowski, 200}};

inline bool comes_before(const Hit& a, const Hit& b) {
  return std::tie(a.distance, a.id) < std::tie(b.distance, b.id);
}

// Unlike a plain comparison, this prints only the first difference.
template <class Found>
void require_same(const std::vector<Found>& found, const std::vector<Found>& expected) {
  const auto [ours, theirs] = std::ranges::mismatch(found, expected);
  const auto place = ours - found.begin();
  CAPTURE(place);
  if (ours != found.end() && theirs != expected.end()) REQUIRE(*ours == *theirs);
  REQUIRE(found.size() == expected.size());
}

// Whether a reported distance is the true one, but for rounding.
bool is_close(Metric metric, double found, double truth);
// The hits of a complete answer that lie within the k and the radius.
Hits part_of(const Hits& complete, const SearchOptions& options);
std::string describe(const SearchOptions& options);

// Exact searches by k, radius, both and count give parts of the complete answers: singly, as a
// batch and streamed. `shared` gives the filter, and the attributes to show.
void check_parts(const Index& index, Matrix queries, const std::vector<Hits>& complete,
                 const SearchOptions& shared = {});
// The same around a stored item, which `complete` includes.
void check_parts_like(const Index& index, const Id& id, Hits complete,
                      const SearchOptions& shared = {});

// A query's complete answer is checked once against long double. Every other answer must then be a
// part of it, to the last bit, so that neither a tie nor a rounding can excuse a lost item.
class Judge {
 public:
  // `index` holds `points` under `ids`, or without those under their row numbers.
  Judge(const Index& index, const Points& points, const std::vector<Id>& ids = {});

  void check_searches(const Points& queries) const;
  void check_like(std::size_t row) const;
  // Seeded boxes whose sides pass through stored points, or just miss them.
  void check_boxes(std::size_t count) const;

 private:
  [[nodiscard]] Hits complete_answer(std::span<const double> query) const;
  [[nodiscard]] std::pair<Points, Points> boxes(std::size_t count) const;
  [[nodiscard]] Items items_in(std::span<const double> min, std::span<const double> max) const;

  const Index& index_;
  const Points& points_;
  Info info_;
  std::vector<std::pair<Id, std::size_t>> rows_;  // By id.
};

// An index of points of one shape.
struct Trial {
  Shape shape = Shape::cloud;
  std::size_t count = 1500;
  std::size_t dimensions = 2;
  Measure measure{Metric::euclidean};
  ValueType type = ValueType::float64;
  IdType id_type = IdType::uint64;
  std::optional<SplitRule> rule = SplitRule::widest;  // None for lsh.
  std::uint64_t seed = 1;
  std::optional<Family> family{};
};

// Builds the index, and judges it by queries on, beside, among and far from its points.
void check_against_brute_force(const Trial& trial);

}  // namespace nearstone::test
