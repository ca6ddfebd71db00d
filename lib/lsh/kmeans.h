// Lloyd's k-means on the points of records, which are computed as they are needed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/lsh/scorer.h"
#include "lib/lsh/space.h"
#include "lib/query/workers.h"

namespace nearstone::lsh {

using Point = std::vector<float>;
using storage::Record;

inline constexpr std::size_t max_centres = 96;
// Records to train on, for each centre.
inline constexpr std::size_t sample_per_centre = 48;

// Asks for a record's value early, since records are visited out of their order in memory.
inline void prefetch_value(const Space& space, Record record) {
  storage::prefetch(record.data(), std::min<std::size_t>(space.meta().value_bytes(), 1024));
}

// `point` is scratch.
void compute_mean(const Space& space, std::span<const Record> records, Point& point, Point& mean);

// One thread's means to find the nearest of a few centres.
class Assigner {
 public:
  static std::size_t memory_for(std::size_t padded, std::size_t centres);

  explicit Assigner(const Space& space);

  // Precision is best for records near `origin`. Of equally near centres, the first wins.
  void set_centres(std::span<const float* const> centres, const float* origin);
  void set_centres(std::span<const Point> centres);

  // Writes the number of each record's nearest centre, and adds its point to that one of `sums`.
  void assign(std::span<const Record> records, std::uint32_t* labels, std::span<Point> sums = {});

  // Starts from random records. A centre that loses all its records stays where it is.
  std::vector<Point> train(std::span<const Record> sample, std::size_t count, Random& random);

 private:
  Space space_;
  Scorer scorer_;
  std::vector<float> points_;
  std::vector<float> scores_;
};

// Assigner::assign on all the workers. Each has its own of `assigners`, with the same centres.
void assign_in_parallel(const query::Workers& workers, std::span<Assigner> assigners,
                        std::span<const Record> records, std::uint32_t* labels,
                        const std::function<void()>& tick);

}  // namespace nearstone::lsh
