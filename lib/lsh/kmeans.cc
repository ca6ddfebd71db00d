#include "lib/lsh/kmeans.h"

#include <algorithm>

namespace nearstone::lsh {
namespace {

constexpr int iterations = 5;
constexpr std::size_t prefetch_distance = 4;

void divide(Point& sum, std::size_t count) {
  const float share = 1 / static_cast<float>(count);
  for (float& coordinate : sum) coordinate *= share;
}

}  // namespace

void compute_mean(const Space& space, std::span<const Record> records, Point& point, Point& mean) {
  const auto accumulate = simd::kernels().accumulate;
  point.resize(space.padded());
  mean.assign(space.padded(), 0);
  for (std::size_t i = 0; i < records.size(); ++i) {
    prefetch_value(space, records[std::min(i + prefetch_distance, records.size() - 1)]);
    space.to_point(records[i].data(), point.data());
    accumulate(mean.data(), point.data(), mean.size());
  }
  divide(mean, records.size());
}

std::size_t Assigner::memory_for(std::size_t padded, std::size_t centres) {
  return (3 * centres + simd::panel_width + simd::row_group) * padded * sizeof(float);
}

Assigner::Assigner(const Space& space)
    : space_(space),
      points_(simd::row_group * space.padded()),
      scores_(simd::row_group * max_centres) {}

void Assigner::set_centres(std::span<const float* const> centres, const float* origin) {
  scorer_.reset(centres.size(), space_.padded());
  for (std::size_t i = 0; i < centres.size(); ++i) scorer_.set_centre(i, centres[i], origin);
}

void Assigner::set_centres(std::span<const Point> centres) {
  // The shortest is no outlier.
  const auto dot = simd::kernels().dot;
  std::vector<const float*> pointers;
  for (const Point& centre : centres) pointers.push_back(centre.data());
  set_centres(pointers, std::ranges::min(pointers, {}, [&](const float* centre) {
                return dot(centre, centre, space_.padded());
              }));
}

void Assigner::assign(std::span<const Record> records, std::uint32_t* labels,
                      std::span<Point> sums) {
  const simd::Kernels& kernels = simd::kernels();
  const std::size_t padded = space_.padded();
  constexpr std::size_t block = simd::row_group;
  for (std::size_t first = 0; first < records.size(); first += block) {
    const std::size_t count = std::min(block, records.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      // The next block arrives while this one is scored.
      prefetch_value(space_, records[std::min(first + i + block, records.size() - 1)]);
      space_.to_point(records[first + i].data(), &points_[i * padded]);
    }
    scorer_.score(points_.data(), count, scores_.data());
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t label =
          kernels.find_least(&scores_[i * scorer_.stride()], scorer_.stride());
      labels[first + i] = label;
      if (!sums.empty()) kernels.accumulate(sums[label].data(), &points_[i * padded], padded);
    }
  }
}

std::vector<Point> Assigner::train(std::span<const Record> sample, std::size_t count,
                                   Random& random) {
  std::vector<Point> centres(std::min(count, sample.size()), Point(space_.padded()));
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const std::size_t place = draw_from_run(i, centres.size(), sample.size(), random);
    space_.to_point(sample[place].data(), centres[i].data());
  }
  std::vector<std::uint32_t> labels(sample.size());
  std::vector<Point> sums(centres.size());
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (Point& sum : sums) sum.assign(space_.padded(), 0);
    set_centres(centres);
    assign(sample, labels.data(), sums);
    std::vector<std::size_t> sizes(centres.size());
    for (const std::uint32_t label : labels) ++sizes[label];
    for (std::size_t i = 0; i < centres.size(); ++i) {
      if (sizes[i] == 0) continue;
      divide(sums[i], sizes[i]);
      centres[i].swap(sums[i]);
    }
  }
  return centres;
}

void assign_in_parallel(const query::Workers& workers, std::span<Assigner> assigners,
                        std::span<const Record> records, std::uint32_t* labels,
                        const std::function<void()>& tick) {
  constexpr std::size_t records_per_task = 512;
  workers.run_ranges(
      records.size(), records_per_task,
      [&](std::size_t first, std::size_t end, std::size_t worker) {
        assigners[worker].assign(records.subspan(first, end - first), labels + first);
      },
      [&](std::size_t /*begun*/) { tick(); });
}

}  // namespace nearstone::lsh
