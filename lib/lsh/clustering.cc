// k-means splits the records from the top down. A record near a border of an early split may then
// be nearer to a cell on the other side, so each is moved to the best of the cells around its own.
#include "lib/lsh/clustering.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nearstone::lsh {
namespace {

// Finding the cells around each cell takes quadratic time, so it is done within parts this large.
constexpr std::size_t max_part = std::size_t{1} << 21;
constexpr int rounds = 4;
// Only data that k-means peels a few records at a time comes near this.
constexpr int max_depth = 24;

// Reorders the records by label, keeping their order otherwise. Returns the run of each label.
std::vector<std::span<Record>> sort_by_label(std::span<Record> records,
                                             std::span<const std::uint32_t> labels,
                                             std::size_t label_count) {
  std::vector<std::size_t> next(label_count);
  for (const std::uint32_t label : labels) ++next[label];
  std::vector<std::span<Record>> runs;
  std::size_t first = 0;
  for (std::size_t& place : next) {
    runs.push_back(records.subspan(first, place));
    place = std::exchange(first, first + place);
  }
  const std::vector<Record> unsorted(records.begin(), records.end());
  for (std::size_t i = 0; i < unsorted.size(); ++i) records[next[labels[i]]++] = unsorted[i];
  return runs;
}

class Clusterer {
 public:
  Clusterer(const Space& space, const ClusterOptions& options, const query::Workers& workers)
      : space_(space),
        options_(&options),
        workers_(&workers),
        assigners_(workers.count(), Assigner(space)) {}

  // Splits until no cell has more than `limit` records, aiming at `size`.
  std::vector<Cell> split_all(std::vector<Cell> cells, std::size_t size, std::size_t limit) {
    const auto is_large = [&](const Cell& cell) { return cell.records.size() > limit; };
    while (std::ranges::any_of(cells, is_large)) {
      std::vector<std::vector<Cell>> children(cells.size());
      const auto split_one = [&](std::size_t i, std::optional<std::size_t> worker) {
        if (is_large(cells[i])) {
          children[i] = split(cells[i], size, worker);
        } else {
          children[i].push_back(std::move(cells[i]));
        }
      };
      if (cells.size() == 1) {
        split_one(0, std::nullopt);
      } else {
        run(cells.size(), split_one);
      }
      cells.clear();
      for (auto& some : children) std::ranges::move(some, std::back_inserter(cells));
    }
    return cells;
  }

  // `cells` cover `records`, in order. Their centres come from a sample, so unlike their means they
  // have not been pulled away by an outlier.
  void reassign(std::span<Record> records, std::vector<Cell>& cells) {
    const auto around = cells_around(cells);
    std::vector<Point> means(cells.size());
    std::vector<Point> scratch(workers_->count());
    std::vector<std::uint32_t> labels(records.size());
    for (int round = 0; round < rounds; ++round) {
      run(cells.size(), [&](std::size_t i, std::size_t worker) {
        if (!cells[i].records.empty())
          compute_mean(space_, cells[i].records, scratch[worker], means[i]);
      });
      run(cells.size(), [&](std::size_t i, std::size_t worker) {
        if (cells[i].records.empty()) return;
        std::vector<const float*> centres;
        for (const std::uint32_t other : around[i]) centres.push_back(means[other].data());
        const auto own = std::span(labels).subspan(cells[i].records.data() - records.data(),
                                                   cells[i].records.size());
        assigners_[worker].set_centres(centres, cells[i].centre.data());
        assigners_[worker].assign(cells[i].records, own.data());
        for (std::uint32_t& label : own) label = around[i][label];
      });
      const auto runs = sort_by_label(records, labels, cells.size());
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i].records = runs[i];
    }
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i].centre = std::move(means[i]);
    std::erase_if(cells, [](const Cell& cell) { return cell.records.empty(); });
  }

 private:
  void run(std::size_t tasks, const query::Workers::Task& task) const {
    workers_->run(tasks, task, [&](std::size_t /*begun*/) { options_->tick(); });
  }

  // Without a worker it uses all of them.
  std::vector<Cell> split(const Cell& cell, std::size_t size, std::optional<std::size_t> worker) {
    const std::span<Record> records = cell.records;
    const double leaves = std::max(2.0, std::round(static_cast<double>(records.size()) / size));
    const double levels = std::ceil(std::log(leaves) / std::log(options_->fan_out) - 1e-9);
    const auto count =
        std::min<std::size_t>(std::ceil(std::pow(leaves, 1 / levels)), options_->fan_out);
    Random random(options_->seed + records.size());
    std::vector<std::uint32_t> labels(records.size());

    // A sample of mostly equal records may miss the few that differ; the whole does not.
    for (const std::size_t wanted : {count * sample_per_centre, records.size()}) {
      if (cell.depth == max_depth) break;
      std::vector<Record> sample(std::min(wanted, records.size()));
      for (std::size_t i = 0; i < sample.size(); ++i) {
        sample[i] = records[draw_from_run(i, sample.size(), records.size(), random)];
      }
      std::vector<Point> centres = assigners_[worker.value_or(0)].train(sample, count, random);
      assign(records, centres, labels, worker);
      const auto runs = sort_by_label(records, labels, centres.size());
      std::vector<Cell> children;
      for (std::size_t i = 0; i < runs.size(); ++i) {
        if (!runs[i].empty()) children.push_back({runs[i], std::move(centres[i]), cell.depth + 1});
      }
      if (children.size() > 1) return children;
    }
    return cut(records, size);
  }

  void assign(std::span<const Record> records, std::span<const Point> centres,
              std::span<std::uint32_t> labels, std::optional<std::size_t> worker) {
    if (worker) {
      assigners_[*worker].set_centres(centres);
      return assigners_[*worker].assign(records, labels.data());
    }
    for (Assigner& assigner : assigners_) assigner.set_centres(centres);
    assign_in_parallel(*workers_, assigners_, records, labels.data(), options_->tick);
  }

  // For records that cannot be told apart.
  [[nodiscard]] std::vector<Cell> cut(std::span<Record> records, std::size_t size) const {
    std::vector<Cell> cells;
    for (std::size_t first = 0; first < records.size(); first += size) {
      cells.push_back({records.subspan(first, std::min(size, records.size() - first)),
                       Point(space_.padded()), max_depth});
      space_.to_point(records[first].data(), cells.back().centre.data());
    }
    return cells;
  }

  // For each cell, itself and then the nearest others.
  std::vector<std::vector<std::uint32_t>> cells_around(std::span<const Cell> cells) const {
    const std::size_t count = std::min(options_->fan_out, cells.size());
    const std::size_t padded = space_.padded();
    Scorer scorer;
    scorer.reset(cells.size(), padded);
    const Point origin(padded);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      scorer.set_centre(i, cells[i].centre.data(), origin.data());
    }
    std::vector<std::vector<std::uint32_t>> around(cells.size());
    constexpr std::size_t block = 2 * simd::row_group;
    const auto score_block = [&](std::size_t first, std::size_t end, std::size_t /*worker*/) {
      const std::size_t rows = end - first;
      std::vector<float> points(block * padded);
      std::vector<float> scores(block * scorer.stride());
      for (std::size_t i = 0; i < rows; ++i) {
        std::ranges::copy(cells[first + i].centre, &points[i * padded]);
      }
      scorer.score(points.data(), rows, scores.data());
      for (std::size_t i = 0; i < rows; ++i) {
        const auto own = std::span(scores).subspan(i * scorer.stride(), scorer.stride());
        own[first + i] = -std::numeric_limits<float>::infinity();
        around[first + i] = places_of_least(own, count);
      }
    };
    workers_->run_ranges(cells.size(), block, score_block,
                         [&](std::size_t /*begun*/) { options_->tick(); });
    return around;
  }

  // In order. The minima of short runs give a limit that leaves few values to sort.
  static std::vector<std::uint32_t> places_of_least(std::span<const float> values,
                                                    std::size_t count) {
    const simd::Kernels& kernels = simd::kernels();
    const std::size_t run = storage::round_up(values.size() / (4 * count) + 1, 16);
    std::vector<float> minima;
    for (std::size_t first = 0; first < values.size(); first += run) {
      minima.push_back(kernels.least(&values[first], std::min(run, values.size() - first)));
    }
    minima.resize(std::max(minima.size(), count), std::numeric_limits<float>::infinity());
    std::ranges::nth_element(minima, minima.begin() + count - 1);
    std::vector<std::int32_t> places(values.size() + 16);
    places.resize(
        kernels.find_at_most(values.data(), values.size(), minima[count - 1], places.data()));
    std::ranges::partial_sort(places, places.begin() + count, {},
                              [&](std::int32_t place) { return values[place]; });
    return {places.begin(), places.begin() + count};
  }

  Space space_;
  const ClusterOptions* options_;
  const query::Workers* workers_;
  std::vector<Assigner> assigners_;
};

}  // namespace

std::size_t clustering_memory(std::uint64_t records, std::size_t padded, std::size_t cell_size) {
  const std::size_t per_cell = 2 * padded * sizeof(float) + 512;
  return records * (2 * sizeof(Record) + sizeof(std::uint32_t)) +
         2 * records / cell_size * per_cell;
}

std::vector<Cell> cluster(const Space& space, std::span<Record> records,
                          const ClusterOptions& options, const query::Workers& workers) {
  const std::size_t size = options.cell_size;
  Clusterer clusterer(space, options, workers);
  std::vector<Cell> result;
  for (const Cell& part : clusterer.split_all({{records, {}}}, max_part / 2, max_part)) {
    std::vector<Cell> cells = clusterer.split_all({{part.records, {}}}, size, size * 3 / 2);
    if (cells.size() > 1) {
      clusterer.reassign(part.records, cells);
    } else {
      Point scratch;
      compute_mean(space, part.records, scratch, cells[0].centre);
    }
    std::ranges::move(clusterer.split_all(std::move(cells), size, 2 * size),
                      std::back_inserter(result));
  }
  return result;
}

}  // namespace nearstone::lsh
