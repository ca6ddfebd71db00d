#include "lib/query/recall.h"

#include <algorithm>
#include <chrono>

#include "lib/query/delivery.h"
#include "lib/query/sample.h"

namespace nearstone::query {
namespace {

using Clock = std::chrono::steady_clock;

struct Tally {
  std::uint64_t found = 0;
  std::chrono::duration<double> time{};
};

}  // namespace

std::vector<RecallMeasurement> measure_recall(Engine& engine, const std::optional<Matrix>& queries,
                                              const RecallOptions& options) {
  const SharedMatches matches = engine.match(options.where);
  const Request request{.k = options.k, .matches = matches.get()};
  const std::size_t part_size = std::clamp<std::size_t>(
      2 * storage::mib / neighbour_memory(engine.meta()) / options.k, 1, sample_size);
  std::vector<Tally> tallies(options.targets.size());
  std::uint64_t searched = 0;
  std::uint64_t expected = 0;
  const auto measure_part = [&](const Batch& part) {
    const Results truth = results_of(engine, {part, request}, options.progress);
    searched += truth.size();
    expected += truth.distances.size();
    for (std::size_t target = 0; target < tallies.size(); ++target) {
      const auto effort = engine.effort_for(request, options.targets[target], part.queries.rows);
      const auto start = Clock::now();
      const Results answers = results_of(engine, {part, request, effort}, options.progress);
      tallies[target].time += Clock::now() - start;
      for (std::size_t query = 0; query < truth.size(); ++query) {
        tallies[target].found += std::ranges::count_if(answers.hits(query), [&](const Hit& hit) {
          return hit.distance <= truth.distances[truth.offsets[query + 1] - 1];
        });
      }
    }
  };
  const auto measure = [&](const Batch& batch) {
    for (std::size_t first = 0; first < batch.queries.rows; first += part_size) {
      measure_part(batch.slice(first, part_size));
    }
  };
  if (queries) {
    measure({*queries});
  } else {
    // Not the sample that was calibrated on.
    Sample(engine, ~engine.meta().seed).for_each_part(measure);
  }

  std::vector<RecallMeasurement> measurements;
  for (std::size_t target = 0; target < tallies.size(); ++target) {
    const Tally& tally = tallies[target];
    measurements.push_back(
        {options.targets[target],
         expected == 0 ? 1 : static_cast<double>(tally.found) / static_cast<double>(expected),
         searched == 0 ? 0 : static_cast<double>(searched) / tally.time.count()});
  }
  return measurements;
}

}  // namespace nearstone::query
